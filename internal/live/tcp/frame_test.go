package tcp

import (
	"bufio"
	"bytes"
	"errors"
	"testing"

	"github.com/dmxcheck/dmxcheck/internal/live"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

func reader(data []byte) *bufio.Reader { return bufio.NewReader(bytes.NewReader(data)) }

func TestAFrameOutOfPlaceOrTooLargeIsDamaged(t *testing.T) {
	frame := appendFrame(nil, 7, []byte{finished})
	if _, err := readFrame(reader(frame), 7, nil); err != nil {
		t.Error(err)
	}
	for _, number := range []uint64{6, 8} {
		if _, err := readFrame(reader(frame), number, nil); !errors.Is(err, errDamaged) {
			t.Errorf("frame 7 as number %d gives %v", number, err)
		}
	}
	header := appendFrame(nil, 0, make([]byte, maxBody+1))[:headerSize]
	if _, err := readFrame(reader(header), 0, nil); !errors.Is(err, errDamaged) {
		t.Errorf("a frame past the limit gives %v", err)
	}
}

func TestAnOutboxIsFullUntilItsFramesAreAcknowledged(t *testing.T) {
	var o outbox
	body := make([]byte, maxBody)
	o.frames = make([]byte, 0, maxBacklog+3*maxBody)
	for o.add(body) {
	}
	if o.queued != maxBacklog/maxBody {
		t.Errorf("it took %d frames", o.queued)
	}
	if err := o.forget(o.queued + 1); err == nil {
		t.Error("it takes a receipt for a frame that it never had")
	}
	if err := o.forget(1); err != nil || !o.add(body) {
		t.Errorf("it is still full after a receipt, with the error %v", err)
	}
}

// FuzzWhatArrives feeds the same bytes to each reader of the network.
func FuzzWhatArrives(f *testing.F) {
	sys, err := system.New(system.Of(protocols.SuzukiKasami{}), model.Settings{Nodes: 2, Network: model.Causal})
	if err != nil {
		f.Fatal(err)
	}
	r, err := sys.NewStepper().React(system.Call{Kind: model.Request, Node: 2, Local: sys.Initial(2).Local})
	if err != nil {
		f.Fatal(err)
	}
	body, _ := appendPacket(nil, live.Packet{Message: r.Sends[0], Note: &live.Note{Past: make([]uint64, 4)}})
	f.Add(body)
	f.Add(appendFrame(nil, 0, body))
	f.Add([]byte(greetingPrefix + `{"From":"P1","To":"P2"}` + "\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = readGreeting[hello](reader(data))
		body, err := readFrame(reader(data), 0, nil)
		if err == nil && !bytes.HasPrefix(data, appendFrame(nil, 0, body)) {
			t.Errorf("%q is read as a frame with %q", data, body)
		}
		if len(data) == 0 {
			return
		}
		p, err := readPacket(sys, 2, 1, data)
		if err != nil {
			return
		}
		body, _ = appendPacket(nil, p)
		again, err := readPacket(sys, 2, 1, body)
		if err != nil || !bytes.Equal(again.AppendKey(nil), p.AppendKey(nil)) {
			t.Errorf("%s comes back as %s, with the error %v", p.Text(), again.Text(), err)
		}
	})
}
