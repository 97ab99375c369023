package dmxcheck_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/dmxcheck/dmxcheck"

// Imports point up this list, never down.
// The folder internal has the code that several layers share, and builds on model alone,
// but for internal/tracing, which makes the traces of counterexamples.
var layers = []string{
	"model", "internal", "protocols", "properties", "counterexamples", "lock", "explore",
	"", "cli", "cmd", "examples", "bench",
}

func goList(t *testing.T, args ...string) []string {
	t.Helper()
	output, err := exec.Command("go", append([]string{"list"}, args...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(output)), "\n")
}

func layerOf(path string) string {
	if strings.HasPrefix(path, module+"/internal/tracing") {
		return "counterexamples"
	}
	layer, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(path, module), "/"), "/")
	return layer
}

func TestImportsFollowTheLayout(t *testing.T) {
	const testsOnly = module + "/explore/internal/reference"
	for _, line := range goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...") {
		paths := strings.Fields(line)
		from := layerOf(paths[0])
		for _, path := range paths[1:] {
			to := layerOf(path)
			switch {
			case !strings.HasPrefix(path, module) || paths[0] == testsOnly:
			case from == "model" && to == "internal":
			case path == testsOnly,
				slices.Index(layers, to) > slices.Index(layers, from),
				to == "protocols" && from != "cmd" && from != "examples" && from != "bench",
				from == "protocols" && path != module+"/model":
				t.Errorf("%s imports %s", paths[0], path)
			}
		}
	}
}

// rapid registers flags and reads the environment as soon as it is imported.
func TestTheBinaryHasNoTestCode(t *testing.T) {
	for _, path := range goList(t, "-deps", "./cmd/dmxcheck") {
		if path == "testing" || path == "pgregory.net/rapid" {
			t.Errorf("the binary imports %s", path)
		}
	}
}
