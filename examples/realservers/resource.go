package main

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"syscall"
)

// A resource is what the lock guards: a file that has the fence of the latest write.
type resource struct {
	path         string
	checksFences bool
}

func (r resource) write(fence int64) error {
	file, err := os.OpenFile(r.path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	defer file.Close()
	// The check and the write must be one step, as they would be inside a storage server.
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	text, err := io.ReadAll(file)
	if err != nil {
		return err
	}
	latest, _ := strconv.ParseInt(string(text), 10, 64) // zero in a new file
	if r.checksFences && fence < latest {
		return refused(fmt.Errorf("fence %d is below %d", fence, latest))
	}
	_, err = file.WriteAt(fmt.Appendf(nil, "%019d", fence), 0)
	return err
}
