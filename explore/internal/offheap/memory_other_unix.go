//go:build unix && !linux && !onheap

package offheap

func reserve(size int) []byte   { return reserveMapping(size) }
func commit(memory []byte) bool { return commitMapping(memory) }
func release(region, _ []byte)  { releaseMapping(region) }
