//go:build unix && !onheap

package offheap

import "golang.org/x/sys/unix"

func reserve(size int) []byte {
	region, err := unix.Mmap(-1, 0, size, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil
	}
	adviseHugePages(region)
	return region
}

func commit(memory []byte) bool { return unix.Mprotect(memory, unix.PROT_READ|unix.PROT_WRITE) == nil }

func release(region []byte) { _ = unix.Munmap(region) }
