// Package atomicfile writes files that are never seen half written.
package atomicfile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Write leaves path as it was, or complete. A symbolic link stays one, and a device
// or pipe is written to in the ordinary way.
func Write(path string, data []byte) error {
	if err := replace(path, data); err != nil {
		// The draft's name would mean nothing to the reader.
		return fmt.Errorf("write %s: %w", path, cmp.Or(errors.Unwrap(err), err))
	}
	return nil
}

func replace(path string, data []byte) error {
	old, err := os.Stat(path)
	if err == nil && !old.Mode().IsRegular() {
		return os.WriteFile(path, data, 0o666)
	}
	// os.CreateTemp would make the file private, whatever the user's umask.
	mode := os.FileMode(0o666)
	if err == nil {
		mode = old.Mode().Perm()
		path, err = filepath.EvalSymlinks(path)
		if err != nil {
			return err
		}
	}
	name := filepath.Join(filepath.Dir(path), "."+rand.Text())
	draft, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(data)
	if err := cmp.Or(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
