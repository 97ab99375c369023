//go:build !onheap

package offheap

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

func reserve(size int) []byte {
	address, err := windows.VirtualAlloc(0, uintptr(size), windows.MEM_RESERVE, windows.PAGE_NOACCESS)
	if err != nil {
		return nil
	}
	return unsafe.Slice((*byte)(unsafe.Add(nil, address)), size)
}

func commit(memory []byte) bool {
	address := uintptr(unsafe.Pointer(&memory[0]))
	_, err := windows.VirtualAlloc(address, uintptr(len(memory)), windows.MEM_COMMIT, windows.PAGE_READWRITE)
	return err == nil
}

func release(region, _ []byte) {
	_ = windows.VirtualFree(uintptr(unsafe.Pointer(&region[0])), 0, windows.MEM_RELEASE)
}
