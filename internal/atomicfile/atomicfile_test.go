//go:build unix

package atomicfile

import (
	"io"
	"os"
	"syscall"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestALinkToAPrivateFileStaysSo(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.WriteFile("file", []byte("old"), 0o600))
	check(t, os.Symlink("file", "link"))
	check(t, Write("link", []byte("new")))
	text, err := os.ReadFile("file")
	check(t, err)
	info, err := os.Stat("file")
	check(t, err)
	if entries, _ := os.ReadDir("."); string(text) != "new" || info.Mode() != 0o600 || len(entries) != 2 {
		t.Errorf("the file has %q and mode %v, among %v", text, info.Mode(), entries)
	}
}

func TestAPipeIsWrittenTo(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, syscall.Mkfifo("pipe", 0o600))
	reader, err := os.OpenFile("pipe", os.O_RDONLY|syscall.O_NONBLOCK, 0)
	check(t, err)
	defer reader.Close()
	check(t, Write("pipe", []byte("new")))
	if text, err := io.ReadAll(reader); string(text) != "new" {
		t.Errorf("read %q, %v", text, err)
	}
}
