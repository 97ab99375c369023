package tcp

import (
	"encoding/binary"
	"errors"
	"io"
	"sync"
)

// maxBacklog is how many bytes may wait for one peer.
const maxBacklog = 64 << 20

// An outbox keeps the frames for one peer until it has acknowledged them.
type outbox struct {
	// filled has a signal when there may be something to write.
	filled chan struct{}

	mu sync.Mutex
	// frames are those from number acknowledged up to number queued. The present
	// connection has had the first written bytes of them.
	frames               []byte
	acknowledged, queued uint64
	written              int
	// receipt is the body of an acknowledgement that is due.
	receipt []byte
}

func (o *outbox) signal() {
	select {
	case o.filled <- struct{}{}:
	default:
	}
}

// add queues a frame, unless too many wait already.
func (o *outbox) add(body []byte) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.frames) > maxBacklog {
		return false
	}
	o.frames = appendFrame(o.frames, o.queued, body)
	o.queued++
	o.signal()
	return true
}

// addReceipt tells the peer how many of its frames have arrived.
func (o *outbox) addReceipt(received uint64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.receipt = binary.LittleEndian.AppendUint64([]byte{acknowledgement}, received)
	o.signal()
}

var errBadReceipt = errors.New("it acknowledged frames that were never sent")

// forget drops the frames that the peer has received.
func (o *outbox) forget(received uint64) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if received > o.queued {
		return errBadReceipt
	}
	for ; o.acknowledged < received; o.acknowledged++ {
		size := frameSize(o.frames)
		o.frames = o.frames[size:]
		o.written = max(o.written-size, 0)
	}
	return nil
}

// writeTo serves one connection, from the first frame that is not acknowledged, until
// a write fails or done is closed. Frames that gather during a write go out together.
func (o *outbox) writeTo(w io.Writer, done <-chan struct{}) {
	o.mu.Lock()
	o.written = 0
	o.mu.Unlock()
	for {
		if data := o.take(); len(data) > 0 {
			if _, err := w.Write(data); err != nil {
				return
			}
		}
		select {
		case <-done:
			return
		case <-o.filled:
		}
	}
}

// take returns what has yet to be written. Nothing changes those bytes afterwards.
func (o *outbox) take() []byte {
	o.mu.Lock()
	defer o.mu.Unlock()
	end := len(o.frames)
	data := o.frames[o.written:end:end]
	o.written = end
	if o.receipt != nil {
		data = appendFrame(data, o.queued, o.receipt)
		o.receipt = nil
	}
	return data
}
