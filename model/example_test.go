package model_test

import (
	"context"
	"fmt"
	"log"

	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/model"
)

// Baton passes a token around a ring. Its nodes need no variables.
type Baton struct{}

func (Baton) Init(out model.Effects[string]) (s struct{}) {
	if out.Self() == 1 {
		out.Send(2, "TOKEN")
	}
	return s
}

func (Baton) Step(s struct{}, e model.Event[string], out model.Effects[string]) struct{} {
	switch {
	case e.Msg == "TOKEN" && out.Phase() == model.Waiting:
		out.Enter()
	case e.Msg == "TOKEN" || e.Kind == model.Exit:
		out.Send(out.Self()%model.Node(out.N())+1, "TOKEN")
	}
	return s
}

func Example() {
	report, err := explore.Check(context.Background(), Baton{}, explore.Nodes(3), explore.Rounds(model.Unbounded))
	if err != nil {
		log.Fatal(err)
	}
	for _, result := range report.Results {
		fmt.Println(result.Property, result.Verdict)
	}
	// Output:
	// mutex holds
	// deadlock holds
	// starvation holds
	// fifo violated
}

func ExampleSet() {
	asked := model.SetOf(3, 1, model.Helper(1))
	replied := model.SetOf(1)
	fmt.Println(asked.Minus(replied), replied == asked)
	// Output: {P3,S1} false
}
