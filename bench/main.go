// Bench measures dmxcheck and prints Markdown tables. Run it from the root of the
// repository, on a quiet machine.
//
//	go run ./bench [-runs 5] [-peers spin,rumur] [PROTO/N/ROUNDS/REQUESTERS ...]
//	go run ./bench [-runs 5] -proofs
//	go run ./bench -reach 1m [PROTO ...]
//
// The first form compares it with its peers on the same state spaces, and needs
// Debian's spin, rumur, gcc and time. The second times proofs at textbook sizes
// against SPIN. The third finds the largest systems that it proves within a time.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal("bench: ", err)
	}
}

func run() error {
	runs := flag.Int("runs", 5, "how many times to run each, in turn")
	peers := flag.String("peers", "spin", "the peers to run: spin, rumur or both")
	limit := flag.Duration("reach", 0, "find what can be proved in this time")
	atTextbookSizes := flag.Bool("proofs", false, "time the proofs at textbook sizes")
	flag.Parse()

	dir, err := os.MkdirTemp("", "dmxcheck-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	d := dmxcheck{binary: filepath.Join(dir, "dmxcheck"), scratch: dir}
	if output, err := exec.Command("go", "build", "-o", d.binary, "./cmd/dmxcheck").CombinedOutput(); err != nil {
		return fmt.Errorf("building: %w\n%s", err, output)
	}
	if *atTextbookSizes {
		return proofs(d, max(*runs, 1))
	}
	if *limit > 0 {
		return reach(d, *limit, flag.Args())
	}
	return compare(d, strings.Split(*peers, ","), max(*runs, 1), flag.Args())
}
