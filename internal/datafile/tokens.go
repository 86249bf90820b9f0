package datafile

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"unicode/utf8"
)

// largestValue bounds one row of an export, or one member that is skipped.
const largestValue = 16 << 20

// tokens cuts a stream of JSON into brackets and whole values, several times
// faster than a json.Decoder. It checks no commas or colons, as it is only given
// files whose hash has been verified.
type tokens struct {
	scanner *bufio.Scanner
	whole   bool
}

func newTokens(r io.Reader) *tokens {
	t := &tokens{scanner: bufio.NewScanner(r)}
	t.scanner.Buffer(make([]byte, 32<<10), largestValue)
	t.scanner.Split(func(data []byte, _ bool) (int, []byte, error) {
		token, rest := cut(data, t.whole)
		return len(data) - len(rest), token, nil
	})
	return t
}

// next returns a token, which lasts until the next call. An object or array is
// one token if whole is set, and otherwise begins with its bracket.
func (t *tokens) next(whole bool) ([]byte, error) {
	t.whole = whole
	if t.scanner.Scan() {
		return t.scanner.Bytes(), nil
	}
	if err := t.scanner.Err(); err != nil {
		return nil, err
	}
	return nil, io.ErrUnexpectedEOF
}

// cut returns the first token of data, or nil if data ends before it does.
func cut(data []byte, whole bool) (token, rest []byte) {
	for len(data) > 0 && isSeparator(data[0]) {
		data = data[1:]
	}
	depth := 0
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		default:
			if depth > 0 {
				continue
			}
			for ; i < len(data); i++ { // a number or a literal
				if isSeparator(data[i]) || data[i] == ']' || data[i] == '}' {
					return data[:i], data[i:]
				}
			}
		}
		if i < len(data) && (depth <= 0 || !whole) {
			return data[:i+1], data[i+1:]
		}
	}
	return nil, data
}

func isSeparator(b byte) bool { return b == ',' || b == ':' || b <= ' ' }

func isClosing(token []byte) bool { return token == nil || token[0] == '}' || token[0] == ']' }

func isNull(token []byte) bool { return string(token) == "null" }

// decodeString leaves s alone if it already has the token's value, which saves
// an allocation for text that repeats from row to row.
func decodeString(token []byte, s *string) error {
	if len(token) < 2 || token[0] != '"' || bytes.IndexByte(token, '\\') >= 0 || !utf8.Valid(token) {
		var decoded string
		err := json.Unmarshal(token, &decoded)
		*s = decoded
		return err
	}
	if text := token[1 : len(token)-1]; *s != string(text) {
		*s = string(text)
	}
	return nil
}

func decodeNumber(token []byte) (float64, error) {
	n, err := strconv.ParseFloat(string(token), 64)
	if err != nil && !isNull(token) {
		return 0, fmt.Errorf("cannot unmarshal %.40q as a number", token)
	}
	return n, nil
}
