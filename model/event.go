package model

import "fmt"

// A Kind says what happens in a step.
type Kind uint8

// The kinds of event that a protocol is handed.
const (
	Request Kind = iota + 1 // the application asks for the lock
	Deliver                 // a message arrives
	Exit                    // the application leaves the critical section
	Timer                   // an armed timer fires
	Suspect                 // the failure detector reports that Event.From is down
	Leave                   // an idle node takes its last step
	Join                    // a newcomer takes its first step
	Restart                 // a crashed node comes back
	Cancel                  // the application withdraws its waiting request
)

// The kinds of step that a protocol cannot observe as such.
const (
	Crash      Kind = iota + Cancel + 1 // a node stops
	Drop                                // a message is lost
	Duplicate                           // a Deliver that leaves the message in flight
	Partition                           // a node is cut off from all others
	Heal                                // its cut heals
	FalseAlarm                          // a Suspect that the node has not earned
)

var kindNames = [...]string{
	"none", "request", "deliver", "exit", "timer", "suspect", "leave", "join", "restart", "cancel",
	"crash", "drop", "duplicate", "partition", "heal", "false-alarm",
}

func (k Kind) String() string { return nameOf(kindNames[:], k) }

// An Event is what happens to a node in one step.
type Event[M any] struct {
	Kind Kind
	// From is the sender of a message, the node that is suspected, or else the
	// node itself.
	From Node
	// Msg is the message of a Deliver, and otherwise the zero M.
	Msg M
	// Stamp, in a clocked protocol, is the timestamp of a Request, or the clock
	// that the sender of a message had when it sent it.
	Stamp Stamp
	// Timer is the name of the timer that fired.
	Timer string
}

// Ticket is the place in line of the request that this event makes or announces.
func (e Event[M]) Ticket() Ticket { return Ticket{TS: e.Stamp, Node: e.From} }

// A Phase says how far a node is with the lock.
type Phase uint8

// The phases. A node that has crashed, has left or has yet to join is Down.
const (
	Idle Phase = iota
	Waiting
	Critical
	Down
)

var phaseNames = [...]string{"idle", "waiting", "critical", "down"}

func (p Phase) String() string { return nameOf(phaseNames[:], p) }

func nameOf[T ~uint8](names []string, value T) string {
	if int(value) < len(names) {
		return names[value]
	}
	return fmt.Sprintf("%T(%d)", value, uint8(value))
}
