package diskcache

import (
	"errors"
	"os"
)

const blockSize = 4 << 10

func blocksOf(size int64) int64 { return (size + blockSize - 1) / blockSize }

// A tally is the path of a file with one byte for each block that is in use.
// Appends are atomic, so processes can count together without a lock.
//
// Only writes are counted. So it errs on the high side, but for a write that
// meets a kill or another's recount, and each eviction sets it right.
type tally string

func (t tally) read() (blocks int64, ok bool) {
	info, err := os.Stat(string(t))
	if err != nil {
		return 0, false
	}
	return info.Size(), true
}

// add returns the new total. It fails if there is no tally yet.
func (t tally) add(blocks int64) (total int64, ok bool) {
	f, err := os.OpenFile(string(t), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return 0, false
	}
	if _, err := f.Write(make([]byte, blocks)); errors.Join(err, f.Close()) != nil {
		return 0, false
	}
	return t.read()
}

// recount replaces the total with what count finds, plus all that was added
// while it ran.
func (t tally) recount(count func() (blocks int64)) {
	if f, err := os.OpenFile(string(t), os.O_WRONLY|os.O_CREATE, 0o600); err == nil {
		f.Close()
	}
	before, _ := t.read()
	blocks := count()
	after, _ := t.read()
	_ = os.Truncate(string(t), blocks+max(after-before, 0))
}
