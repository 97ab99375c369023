//go:build unix && !onheap

package offheap

import "golang.org/x/sys/unix"

func reserveMapping(size int) []byte {
	region, err := unix.Mmap(-1, 0, size, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil
	}
	return region
}

func commitMapping(memory []byte) bool {
	return unix.Mprotect(memory, unix.PROT_READ|unix.PROT_WRITE) == nil
}

func releaseMapping(region []byte) { _ = unix.Munmap(region) }
