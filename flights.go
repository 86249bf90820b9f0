package atlas

import "sync"

// flights lets identical GETs share one request.
type flights struct {
	mu    sync.Mutex
	byKey map[string]*flight
}

// board joins the flight for a key, and makes one if there is none.
func (fs *flights) board(c *call, key string) (f *flight, leads bool) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	if f := fs.byKey[key]; f != nil {
		if f.riders++; f.landed == nil {
			f.landed = make(chan struct{})
		}
		return f, false
	}
	if fs.byKey == nil {
		fs.byKey = make(map[string]*flight)
	}
	f = &flight{key: key, call: c, riders: 1, headed: make(chan struct{})}
	if len(c.req.Header) > 0 {
		f.header = c.req.Header.Clone()
	}
	f.spool.more = make(chan struct{}, 1)
	fs.byKey[key] = f
	return f, true
}

// outdate keeps the answer on its way for a key from later callers.
func (fs *flights) outdate(key string) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	if f := fs.byKey[key]; f != nil {
		f.outdated.Store(true)
		delete(fs.byKey, key)
	}
}

// leave drops one caller, and with the last the request.
func (f *flight) leave() {
	fs := &f.call.t.flights
	fs.mu.Lock()
	defer fs.mu.Unlock()
	if f.riders--; f.riders == 0 {
		fs.remove(f)
		f.cancel()
	}
}

// closeDoors stops more callers from joining.
func (f *flight) closeDoors() {
	fs := &f.call.t.flights
	fs.mu.Lock()
	defer fs.mu.Unlock()
	fs.remove(f)
}

func (fs *flights) remove(f *flight) {
	if fs.byKey[f.key] == f {
		delete(fs.byKey, f.key)
	}
}
