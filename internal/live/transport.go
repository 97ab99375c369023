package live

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// A Transport connects the nodes of one lock. Between two nodes it delivers each
// packet once and in order, until it reports that the sender is lost.
type Transport interface {
	// Nodes is N, the number of nodes P1..PN.
	Nodes() int
	// Open connects one node. It refuses one that has run before, whose variables
	// are gone, and one whose [Identity] is not that of the others.
	Open(ctx context.Context, sys *system.System, self model.Node) (Link, error)
}

// A Link is one node's end of a [Transport].
type Link interface {
	// Start begins the deliveries.
	Start(Receiver)
	// Send sends each message with the note, which may be nil, unless its receiver is lost.
	// It never waits, and is called by one goroutine at a time.
	Send([]system.Message, *Note) error
	// Close tells the other nodes that this one is lost, after all that it has sent.
	Close()
}

// A Receiver takes what a [Link] delivers, from any number of goroutines.
type Receiver interface {
	// Receive does not keep the slice.
	Receive([]Packet)
	// Stop says that the link can no longer keep its promise.
	Stop(error)
}

// A Packet is a message of the protocol or, without a body, only its note.
type Packet struct {
	system.Message
	// Note is nil for most, which keeps packets cheap to copy.
	*Note
}

// A Note is what a node tells another besides the protocol's messages.
type Note struct {
	// Past, on a causal network, counts for each pair of nodes the messages that
	// were sent before this one or in its step.
	Past []uint64
	// Finished says that the sender will make no more requests.
	Finished bool
	// Lost says why nothing more will come from the sender.
	Lost error
}

// toAllOthers returns a message without a body from a node to each of the others.
func toAllOthers(sys *system.System, from model.Node) (messages []system.Message) {
	for _, to := range sys.Nodes() {
		if to != from {
			messages = append(messages, system.Message{From: from, To: to})
		}
	}
	return messages
}

// Identity says in words what all the nodes of a lock must agree on.
func Identity(sys *system.System) string {
	p := sys.Protocol()
	words := []string{fmt.Sprintf("%s with N=%d", sys.About().Name, sys.Settings().Nodes)}
	options := p.ChangedOptions()
	for _, name := range slices.Sorted(maps.Keys(options)) {
		words = append(words, name+"="+options[name])
	}
	// A field that is not an option changes the protocol as much as one that is.
	fields, _ := json.Marshal(p.WithoutOptions().Value().Interface())
	vars, message := p.Types()
	digest := sha256.Sum256(fmt.Appendf(fields, "%v %v %v %+v", p.Value().Type(), vars, message, sys.About()))
	return fmt.Sprintf("%s (code %.4x)", strings.Join(words, ", "), digest)
}
