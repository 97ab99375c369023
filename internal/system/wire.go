package system

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/dmxcheck/dmxcheck/model"
)

// WireLayout is the same in two programs that can read each other's messages. It
// fails if a message could hold something that does not cross the wire unchanged.
func (s *System) WireLayout() (string, error) {
	layout, err := s.protocol.messages.WireLayout()
	if err != nil {
		return "", fmt.Errorf("a message of %s cannot be sent to another process: %w", s.about.Name, err)
	}
	return layout, nil
}

// AppendWire appends the stamp and the body of a message that is not a notice.
func (m Message) AppendWire(dst []byte) ([]byte, error) {
	return m.Body.shape.AppendWire(binary.AppendUvarint(dst, uint64(m.Stamp)), m.Body.at)
}

// ReadWire is the inverse of [Message.AppendWire].
func (s *System) ReadWire(from, to model.Node, data []byte) (Message, error) {
	stamp, size := binary.Uvarint(data)
	if size <= 0 || stamp > math.MaxInt {
		return Message{}, errors.New("the bytes do not begin with a stamp")
	}
	shape := s.protocol.messages
	body, err := shape.ReadWire(data[size:])
	return Message{From: from, To: to, Stamp: int(stamp), Body: Value{shape, body}}, err
}
