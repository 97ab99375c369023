//go:build !onheap

package offheap

import "golang.org/x/sys/unix"

func adviseHugePages(region []byte) { _ = unix.Madvise(region, unix.MADV_HUGEPAGE) }
