// Package exploretest checks protocols in `go test`.
package exploretest
