package httpcache

import (
	"encoding/binary"
	"math/rand/v2"
	"net/http"
	"time"
)

// Store is where entries are kept: an atlas.Cache.
type Store interface {
	Get(key string) (value []byte, ok bool)
	Set(key string, value []byte)
	Delete(key string)
}

// A Slot is where a request's answer is kept.
//
// A key holds one entry. If that is private to other headers, a request has a
// key of its own, made from the entry's random generation. Deleting the first
// entry therefore makes all the others unreachable.
type Slot struct {
	Key        string
	Entry      Entry // or zero
	generation string
}

// Find returns a request's slot. The store may be nil.
func Find(store Store, key string, request http.Header) Slot {
	if store == nil {
		return Slot{Key: key}
	}
	e, found := load(store, key)
	slot := Slot{Key: key, generation: e.generation()}
	matches := found && e.Matches(request)
	if !matches && slot.generation != "" {
		slot.Key = Digest("variant", key, slot.generation, privateVariant(e.Header, request))
		e, found = load(store, slot.Key)
		matches = found && e.Matches(request)
	}
	if matches {
		slot.Entry = e
	}
	return slot
}

func load(store Store, key string) (Entry, bool) {
	stored, _ := store.Get(key)
	return Decode(stored)
}

// Found reports whether the slot has an entry for its request.
func (s Slot) Found() bool { return s.Entry.Status != 0 }

// NewEntry starts the entry for a response to a request sent at the given
// time. It shares the response's header; EncodeHead leaves out what is not kept.
func (s Slot) NewEntry(request http.Header, resp *http.Response, sent time.Time) Entry {
	// Age is counted on our clock alone. The apparent age that Date gives
	// would turn a skewed clock into a cache that never hits.
	e := Entry{
		Status: resp.StatusCode, Header: resp.Header,
		Born: sent.Add(-Age(resp.Header)), Variant: publicVariant(resp.Header, request),
	}
	if e.Variant != noVariant && !ParseDirectives(resp.Header).isPublic() {
		if s.generation == "" {
			s.generation = string(binary.BigEndian.AppendUint64(make([]byte, 0, generationSize), rand.Uint64()))
		}
		e.Variant = privateVariant(resp.Header, request) + s.generation
	}
	return e
}
