package azure

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"
)

// The descriptors of AMQP 1.0 that a receiving client needs.
const (
	amqpOpen        = 0x10
	amqpBegin       = 0x11
	amqpAttach      = 0x12
	amqpFlow        = 0x13
	amqpTransfer    = 0x14
	amqpDisposition = 0x15
	amqpDetach      = 0x16
	amqpEnd         = 0x17
	amqpClose       = 0x18
	amqpError       = 0x1d
	amqpAccepted    = 0x24
	amqpRejected    = 0x25
	saslMechanisms  = 0x40
	saslInit        = 0x41
	saslOutcome     = 0x44
)

const (
	saslHeader, amqpHeader = "AMQP\x03\x01\x00\x00", "AMQP\x00\x01\x00\x00"
	maxFrame               = 1 << 16
)

// encoded is one AMQP value as it is on the wire. Most are only passed back, so few are decoded.
type encoded []byte

var null, yes, no = encoded{0x40}, encoded{0x41}, encoded{0x42}

func amqpUint(n uint32) encoded { return binary.BigEndian.AppendUint32(encoded{0x70}, n) }

func amqpUshort(n uint16) encoded { return binary.BigEndian.AppendUint16(encoded{0x60}, n) }

func amqpBinary(content []byte) encoded { return sized(0xb0, content) }

func amqpString(text string) encoded { return sized(0xb1, []byte(text)) }

func amqpSymbol(text string) encoded { return sized(0xb3, []byte(text)) }

func sized(constructor byte, content []byte) encoded {
	return append(binary.BigEndian.AppendUint32(encoded{constructor}, uint32(len(content))), content...)
}

func described(descriptor byte, fields ...encoded) encoded {
	list := append(binary.BigEndian.AppendUint32(nil, uint32(len(fields))), slices.Concat(fields...)...)
	return append(encoded{0, 0x53, descriptor}, sized(0xd0, list)...)
}

func amqpFault(condition, description string) encoded {
	return described(amqpError, amqpSymbol(condition), amqpString(description))
}

// cut takes off the first value, whose constructor says how long it is. A broken one leaves nothing.
func (e encoded) cut() (first, rest encoded) {
	if len(e) == 0 {
		return nil, nil
	}
	size := 0
	switch category := e[0] >> 4; {
	case e[0] == 0:
		descriptor, after := e[1:].cut()
		value, _ := after.cut()
		size = 1 + len(descriptor) + len(value)
	case category >= 4 && category <= 9:
		size = 1 + []int{0, 1, 2, 4, 8, 16}[category-4]
	case category >= 10 && category%2 == 0 && len(e) >= 2:
		size = 2 + int(e[1])
	case category >= 10 && len(e) >= 5:
		size = 5 + int(binary.BigEndian.Uint32(e[1:]))
	}
	if size <= 0 || size > len(e) {
		return nil, nil
	}
	return e[:size], e[size:]
}

// lengthWidth is how many bytes a value of variable size uses for its length, and a list for its count.
func (e encoded) lengthWidth() int { return 1 + 3*int(e[0]>>4%2) }

func (e encoded) text() string {
	if len(e) < 2 {
		return ""
	}
	return string(e[min(len(e), 1+e.lengthWidth()):])
}

func (e encoded) number() (n uint32) {
	for _, b := range e[min(len(e), 1):] {
		n = n<<8 | uint32(b)
	}
	return n
}

func (e encoded) isTrue() bool { return slices.Equal(e, yes) || e.number() == 1 }

func (e encoded) isNull() bool { return slices.Equal(e, null) }

// composite is a described list.
type composite struct {
	descriptor uint32
	fields     []encoded
}

func (e encoded) composite() (c composite) {
	descriptor, list := e[min(len(e), 1):].cut()
	if c.descriptor = descriptor.number(); len(list) < 2 {
		return c
	}
	for field, rest := list[min(len(list), 1+2*list.lengthWidth()):].cut(); field != nil; field, rest = rest.cut() {
		c.fields = append(c.fields, field)
	}
	return c
}

func (c composite) field(i int) encoded {
	if i < len(c.fields) {
		return c.fields[i]
	}
	return null
}

// frame has no descriptor if it is only a heartbeat.
type frame struct {
	composite
	channel uint16
	payload []byte
}

func readFrame(r io.Reader) (f frame, err error) {
	var header [8]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return f, err
	}
	size, offset := binary.BigEndian.Uint32(header[:]), 4*uint32(header[4])
	if size > maxFrame || offset < 8 || offset > size {
		return f, errors.New("malformed AMQP frame")
	}
	body := make(encoded, size-8)
	if _, err := io.ReadFull(r, body); err != nil {
		return f, err
	}
	performative, payload := body[offset-8:].cut()
	return frame{performative.composite(), binary.BigEndian.Uint16(header[6:]), payload}, nil
}

func framed(sasl bool, channel uint16, body []byte) []byte {
	header := append(binary.BigEndian.AppendUint32(nil, uint32(8+len(body))), 2, 0)
	if sasl {
		header[5] = 1
	}
	return append(binary.BigEndian.AppendUint16(header, channel), body...)
}
