package protocols

import (
	"fmt"
	"strings"

	"github.com/dmxcheck/dmxcheck/model"
)

// These methods word the traces in which a node waits for ever. They are kept apart
// so that the algorithms' own files have nothing but the algorithm.

const needsGrant, needsToken = "has no GRANT from the server", "waits for the token"

// WaitsFor implements [model.Explainer].
func (Central) WaitsFor(CentralState, model.Node, int) string { return needsGrant }

// WaitsFor implements [model.Explainer].
func (CentralElected) WaitsFor(s CentralElectedState, _ model.Node, _ int) string {
	if s.Awaited.Len() > 0 {
		return "is the new server, and has yet to hear from " + names(s.Awaited)
	}
	return fmt.Sprintf("has no GRANT from %v, which it takes for the server", s.Server)
}

// WaitsFor implements [model.Explainer].
func (Ring) WaitsFor(struct{}, model.Node, int) string { return needsToken }

// WaitsFor implements [model.Explainer].
func (FairRing) WaitsFor(FairRingState, model.Node, int) string {
	return "waits for the token to come round with its request"
}

// WaitsFor implements [model.Explainer].
func (FTRing) WaitsFor(s FTRingState, _ model.Node, _ int) string {
	if s.Awaited.Len() > 0 {
		return "is joining the ring, and has no WELCOME from " + names(s.Awaited)
	}
	return needsToken
}

// WaitsFor implements [model.Explainer].
func (HeartbeatRing) WaitsFor(s HeartbeatRingState, self model.Node, nodes int) string {
	return FTRing{}.WaitsFor(s.Ring, self, nodes)
}

// WaitsFor implements [model.Explainer].
func (Lamport) WaitsFor(s LamportState, self model.Node, nodes int) string {
	switch {
	case s.Replied != othersThan(self, nodes):
		return needsReplies(s.Replied, self, nodes)
	case len(requestsOf(self, s.Queue)) == 0:
		return "has all its replies, but its request is gone from its queue"
	}
	return fmt.Sprintf("has all its replies, but the request of %v heads its queue", s.Queue.head().Node)
}

// WaitsFor implements [model.Explainer].
func (RicartAgrawala) WaitsFor(s RicartAgrawalaState, self model.Node, nodes int) string {
	return needsReplies(s.Replied, self, nodes)
}

// WaitsFor implements [model.Explainer].
func (CarvalhoRoucairol) WaitsFor(s CarvalhoRoucairolState, self model.Node, nodes int) string {
	return needsReplies(s.Permissions, self, nodes)
}

// WaitsFor implements [model.Explainer].
func (Voting) WaitsFor(s VotingState, _ model.Node, nodes int) string {
	return fmt.Sprintf("has %d of the %d votes it needs", s.Votes.Len(), nodes/2+1)
}

// WaitsFor implements [model.Explainer].
func (m Maekawa) WaitsFor(s VotingState, self model.Node, nodes int) string {
	return needsAll("votes", s.Votes, m.Sets.of(self, nodes))
}

// WaitsFor implements [model.Explainer].
func (m Maekawa1985) WaitsFor(s Maekawa1985State, self model.Node, nodes int) string {
	return needsAll("locks", s.Locks, m.Sets.of(self, nodes))
}

// WaitsFor implements [model.Explainer].
func (SuzukiKasami) WaitsFor(SuzukiKasamiState, model.Node, int) string { return needsToken }

// WaitsFor implements [model.Explainer].
func (Raymond) WaitsFor(s RaymondState, _ model.Node, _ int) string {
	return fmt.Sprintf("%s to come from %v", needsToken, s.Holder)
}

// WaitsFor implements [model.Explainer].
func (NaimiTrehel) WaitsFor(NaimiTrehelState, model.Node, int) string { return needsToken }

// WaitsFor implements [model.Explainer].
func (Lease) WaitsFor(LeaseState, model.Node, int) string { return needsGrant }

// WaitsFor implements [model.Explainer].
func (TimedLease) WaitsFor(TimedLeaseState, model.Node, int) string {
	return "has no answer to its ACQUIRE"
}

// WaitsFor implements [model.Explainer].
func (LeaderElection) WaitsFor(s LeaderElectionState, _ model.Node, _ int) string {
	if s.Seen.Holder == 0 {
		return "has yet to take the record"
	}
	return fmt.Sprintf("last saw the record held by %v", s.Seen.Holder)
}

// WaitsFor implements [model.Explainer].
func (ZooKeeper) WaitsFor(s ZooKeeperState, _ model.Node, _ int) string {
	if s.Mine == 0 {
		return "does not know whether it has a znode"
	}
	return fmt.Sprintf("waits for the znodes before its number %d to go", s.Mine)
}

func needsReplies(replied model.Set, self model.Node, nodes int) string {
	return "has no REPLY from " + names(othersThan(self, nodes).Minus(replied))
}

func needsAll(things string, has, needs model.Set) string {
	return fmt.Sprintf("has %d of the %d %s it needs, and none from %s",
		has.Len(), needs.Len(), things, names(needs.Minus(has)))
}

func othersThan(self model.Node, nodes int) (others model.Set) {
	for node := model.Node(1); int(node) <= nodes; node++ {
		others.Add(node)
	}
	others.Remove(self)
	return others
}

// names reads "P1 or P3".
func names(nodes model.Set) string {
	var words []string
	for node := range nodes.All() {
		words = append(words, node.String())
	}
	return strings.Join(words, " or ")
}
