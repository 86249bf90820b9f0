package mockserver

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/atlasgo/atlas-go/mockserver/internal/api"
	"github.com/atlasgo/atlas-go/mockserver/limiter"
)

const maxBody = 8 << 20

// A call is one request on its way through the server.
type call struct {
	*api.Call
	server  *Server
	worker  *worker
	w       http.ResponseWriter
	r       *http.Request
	query   url.Values
	arrived time.Time

	caller   string // the id of whoever pays
	tier     *Tier  // nil in the Atlas profile
	private  bool   // the answer is for this caller alone
	spent    int
	fault    Fault
	code     string // of the problem, if the answer is one
	recorded bool
}

func (s *Server) newCall(w http.ResponseWriter, r *http.Request) *call {
	c := &call{
		Call:    api.NewCall(s.world.Load(), r, w.Header()),
		server:  s,
		worker:  s.workers[(s.turn.Add(1)-1)%uint64(len(s.workers))],
		w:       w,
		r:       r,
		arrived: time.Now(),
		query:   r.URL.Query(),
		caller:  limiter.Address(r, s.config.hops),
	}
	if s.folder != nil {
		c.Refresh = s.refresh
	}
	return c
}

func (c *call) readBody() ([]byte, error) {
	if c.r.Method != http.MethodPost || c.r.Body == nil {
		return nil, nil
	}
	body, err := io.ReadAll(http.MaxBytesReader(c.w, c.r.Body, maxBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, api.NewProblem(http.StatusRequestEntityTooLarge, "Content Too Large", "A request body may be at most 8 MiB.")
	}
	if err != nil {
		return nil, api.InvalidBody("The body could not be read.")
	}
	return body, nil
}
