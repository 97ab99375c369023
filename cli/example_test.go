package cli_test

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/dmxcheck/dmxcheck/cli"
	"github.com/dmxcheck/dmxcheck/model/system"
	"github.com/dmxcheck/dmxcheck/protocols"
)

func ExampleApp_Run() {
	app := cli.App{Protocols: []system.Protocol{system.Of(protocols.Ring{}), system.Of(protocols.Central{})}}
	args := []string{"-proto", "ring", "-n", "3", "-props", "mutex,starvation"}
	fmt.Println("exit status", app.Run(context.Background(), args, os.Stdin, io.Discard, os.Stderr))
	// Output: exit status 0
}
