package tcp

import (
	"bufio"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"slices"

	"github.com/dmxcheck/dmxcheck/internal/live"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// A frame is a length, a checksum and a body, whose first byte is its kind. The checksum
// starts from the number of frames before it, so it also exposes one that is out of place.
const (
	headerSize = 8
	// maxBody is the size of the largest message.
	maxBody = 1 << 20
)

// The kinds of frame. All but an acknowledgement are counted, and sent until acknowledged.
const (
	acknowledgement byte = iota + 1 // the number of frames received; also the heartbeat
	ready                           // the sender has fixed the incarnations of all its peers
	message
	finished
	goodbye
)

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	errDamaged = errors.New("a frame was damaged on its way")
)

func appendFrame(dst []byte, number uint64, body []byte) []byte {
	dst = binary.LittleEndian.AppendUint32(dst, uint32(len(body)))
	dst = binary.LittleEndian.AppendUint32(dst, crc32.Update(uint32(number), castagnoli, body))
	return append(dst, body...)
}

// frameSize is that of the first of some whole frames.
func frameSize(frames []byte) int { return headerSize + int(binary.LittleEndian.Uint32(frames)) }

// readFrame returns the body of the next frame, in the buffer if that has room.
func readFrame(r *bufio.Reader, number uint64, buffer []byte) ([]byte, error) {
	header, err := r.Peek(headerSize)
	if err != nil {
		return nil, err
	}
	size := binary.LittleEndian.Uint32(header)
	checksum := binary.LittleEndian.Uint32(header[4:])
	if size == 0 || size > maxBody {
		return nil, errDamaged
	}
	_, _ = r.Discard(headerSize) // it is in the buffer
	body := slices.Grow(buffer[:0], int(size))[:size]
	if _, err := io.ReadFull(r, body); err != nil {
		return nil, err
	}
	if crc32.Update(uint32(number), castagnoli, body) != checksum {
		return nil, errDamaged
	}
	return body, nil
}

// appendPacket takes a message, or the note that its sender is finished.
func appendPacket(body []byte, p live.Packet) ([]byte, error) {
	if p.IsNotice() {
		return append(body, finished), nil
	}
	body = append(body, message)
	if p.Note != nil {
		for _, count := range p.Past {
			body = binary.AppendUvarint(body, count)
		}
	}
	return p.AppendWire(body)
}

// readPacket is the inverse of appendPacket.
func readPacket(sys *system.System, from, to model.Node, body []byte) (p live.Packet, err error) {
	kind, data := body[0], body[1:]
	if kind == finished {
		return live.Packet{Message: system.Message{From: from, To: to}, Note: &live.Note{Finished: true}}, nil
	}
	if kind != message {
		return p, errors.New("the frame is of no known kind")
	}
	if sys.Settings().Network == model.Causal {
		p.Note = &live.Note{Past: make([]uint64, len(sys.Nodes())*len(sys.Nodes()))}
		for i := range p.Past {
			count, size := binary.Uvarint(data)
			if size <= 0 {
				return p, errors.New("the frame ends within its counts")
			}
			p.Past[i], data = count, data[size:]
		}
	}
	p.Message, err = sys.ReadWire(from, to, data)
	return p, err
}
