package console

import (
	"sync"
	"time"

	atlas "github.com/atlasgo/atlas-go"
)

// Progress shows how a job is going: as bars on a terminal, and otherwise as a
// line for each file. It is safe for concurrent use.
type Progress struct {
	console *Console
	stats   func() atlas.Stats
	stop    func()

	mu sync.Mutex
	tally
}

// A tally is the state of a job.
type tally struct {
	noun         string // what the items are; "" until there is a plan
	items, done  int
	bytes, ended int64               // in all, and of the files that are over
	active       map[string]transfer // by name
	began        time.Time
}

type transfer struct{ held, size int64 }

// Progress starts to show a job. Stop must be called at its end. A job with no
// server has nil for stats.
func (c *Console) Progress(stats func() atlas.Stats) *Progress {
	p := &Progress{console: c, stats: stats, stop: func() {}}
	if c.errIsTerminal && !c.Quiet {
		p.stop = c.show(p.frame)
	}
	return p
}

// Stop removes the bars.
func (p *Progress) Stop() { p.stop() }

// Plan sets what there is to do, and starts the count again.
func (p *Progress) Plan(items int, noun string, bytes int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.tally = tally{noun: noun, items: items, bytes: bytes, active: make(map[string]transfer), began: time.Now()}
}

// Step counts an item that is not a file.
func (p *Progress) Step() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done++
}

// Hold notes how much of a file has come.
func (p *Progress) Hold(name string, held, size int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.active[name] = transfer{held, size}
}

// Done counts a file, whether or not it was saved.
func (p *Progress) Done(name string, size int64, saved bool) {
	p.mu.Lock()
	p.done++
	p.ended += size
	delete(p.active, name)
	done, items := p.done, p.items
	p.mu.Unlock()
	if saved && !p.console.errIsTerminal {
		p.console.Say("[%d/%d] %s, %s", done, items, name, Bytes(size))
	}
}

func (p *Progress) frame(width int) []string {
	var server []string
	if p.stats != nil {
		server = wrap(status(p.stats()), width)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.draw(server, width)
}
