//go:build !wasm && (onheap || !(unix || windows))

package offheap

// The race detector sees only Go's own heap, so the tag onheap puts small arrays there.
const largest = 24 << 20

func reserve(size int) []byte {
	if size > largest {
		return nil
	}
	return make([]byte, size)
}

func commit([]byte) bool { return true }

func release(_, _ []byte) {}
