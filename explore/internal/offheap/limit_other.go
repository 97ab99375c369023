//go:build !linux || onheap

package offheap

// AddressLimit is the most address space that the process may use, or 0 for no limit.
func AddressLimit() int64 { return 0 }
