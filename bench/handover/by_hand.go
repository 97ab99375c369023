package main

// A peer is a node of Ricart-Agrawala as a Go programmer would write it: one goroutine,
// which reads one channel.
type peer struct {
	self    int
	peers   []*peer
	inbox   chan event
	granted chan struct{}
}

type eventKind uint8

const (
	wantsLock eventKind = iota
	unlocks
	request
	reply
)

type event struct {
	kind        eventKind
	from, clock int
}

func startPeers(n int) []*peer {
	peers := make([]*peer, n)
	for i := range peers {
		// There is room for all that can be on its way, so no send ever waits.
		peers[i] = &peer{self: i, peers: peers, inbox: make(chan event, 4*n), granted: make(chan struct{}, 1)}
	}
	for _, p := range peers {
		go p.run()
	}
	return peers
}

func (p *peer) Lock() {
	p.inbox <- event{kind: wantsLock}
	<-p.granted
}

func (p *peer) Unlock() { p.inbox <- event{kind: unlocks} }

func (p *peer) run() {
	var clock, mine, replies int
	var waiting, inside bool
	var deferred []int
	for e := range p.inbox {
		clock = max(clock, e.clock)
		switch e.kind {
		case wantsLock:
			clock++
			mine = clock
			waiting, replies = true, 0
			for _, other := range p.peers {
				if other != p {
					other.inbox <- event{request, p.self, mine}
				}
			}
		case request:
			if inside || waiting && (mine < e.clock || mine == e.clock && p.self < e.from) {
				deferred = append(deferred, e.from)
			} else {
				p.peers[e.from].inbox <- event{reply, p.self, clock}
			}
		case reply:
			replies++
		case unlocks:
			inside = false
			for _, other := range deferred {
				p.peers[other].inbox <- event{reply, p.self, clock}
			}
			deferred = deferred[:0]
		}
		if waiting && replies == len(p.peers)-1 {
			waiting, inside = false, true
			p.granted <- struct{}{}
		}
	}
}
