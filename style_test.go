package dmxcheck_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"testing"
)

// The linters have no rule for these two ways of putting several thoughts on one line.
func TestEachLineHasOneThought(t *testing.T) {
	files := token.NewFileSet()
	err := filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if filepath.Base(path) == "testdata" {
			return fs.SkipDir
		}
		if err != nil || filepath.Ext(path) != ".go" {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			if complaint := crowding(node); complaint != "" {
				t.Errorf("%v: %s", files.Position(node.Pos()), complaint)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

// crowding says how a statement does too much, if it does.
func crowding(node ast.Node) string {
	var header ast.Stmt
	switch node := node.(type) {
	case *ast.IfStmt:
		header = node.Init
	case *ast.SwitchStmt:
		header = node.Init
	case *ast.TypeSwitchStmt:
		header = node.Init
	case *ast.AssignStmt:
		if len(node.Rhs) > 2 {
			return "assign at most two values at once"
		}
	}
	assignment, assigns := header.(*ast.AssignStmt)
	if header == nil || assigns && assignment.Tok == token.DEFINE {
		return ""
	}
	return "a header may only declare variables; give this statement a line of its own"
}
