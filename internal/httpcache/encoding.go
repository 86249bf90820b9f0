package httpcache

import (
	"encoding/binary"
	"net/http"
	"strings"
	"time"
)

// The stored form is a fixed prefix, a head and the body:
//
//	version (1 byte), status (2), born in Unix nanoseconds (8), length of head (4)
//	head: the variant's length (1), the variant, then "Name:value\n" for each line
const (
	version    = 1
	prefixSize = 15
)

// EncodeHead returns the stored form of all but the body, which is to be
// appended, with room for that many more bytes.
func (e Entry) EncodeHead(room int) []byte {
	var scratch [512]byte
	head := append(append(scratch[:0], byte(len(e.Variant))), e.Variant...)
	connection := e.Header["Connection"]
	for name, values := range e.Header {
		if !stored(name, connection) {
			continue
		}
		for _, value := range values {
			if !strings.Contains(value, "\n") {
				head = append(append(append(append(head, name...), ':'), value...), '\n')
			}
		}
	}
	b := append(make([]byte, 0, prefixSize+len(head)+room), version)
	b = binary.BigEndian.AppendUint16(b, uint16(e.Status))
	b = binary.BigEndian.AppendUint64(b, uint64(e.Born.UnixNano()))
	b = binary.BigEndian.AppendUint32(b, uint32(len(head)))
	return append(b, head...)
}

// Decode reads a stored entry, whose body is then a part of b. Anything
// unreadable, such as another version, gives false.
func Decode(b []byte) (Entry, bool) {
	if len(b) <= prefixSize || b[0] != version {
		return Entry{}, false
	}
	size, variantSize := uint64(binary.BigEndian.Uint32(b[11:])), uint64(b[prefixSize])
	if size > uint64(len(b)-prefixSize) || variantSize >= size {
		return Entry{}, false
	}
	head := string(b[prefixSize : prefixSize+size])
	lines := head[1+variantSize:]
	values := make([]string, strings.Count(lines, "\n")+1)
	e := Entry{
		Status:  int(binary.BigEndian.Uint16(b[1:])),
		Born:    time.Unix(0, int64(binary.BigEndian.Uint64(b[3:]))),
		Variant: head[1 : 1+variantSize],
		Header:  make(http.Header, len(values)+1),
		Body:    b[prefixSize+size:],
	}
	for line := range strings.Lines(lines) {
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ":")
		if earlier := e.Header[name]; earlier != nil {
			e.Header[name] = append(earlier, value)
			continue
		}
		values[0] = value
		e.Header[name], values = values[:1:1], values[1:]
	}
	return e, true
}
