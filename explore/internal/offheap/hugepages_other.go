//go:build unix && !linux && !onheap

package offheap

func adviseHugePages([]byte) {}
