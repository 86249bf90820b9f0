package mockserver

import (
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"net/url"
	"regexp"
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
	id      string
	arrived time.Time

	caller   string // the id of whoever pays
	tier     *Tier  // nil in the Atlas profile
	private  bool   // the answer is for this caller alone
	spent    int
	fault    Fault  // what is done to it
	faultID  int    // of the fault that gave it a status, a reset or a body fault
	damaged  bool   // the body fault found a body to damage
	code     string // of the problem, if the answer is one
	recorded bool
}

func (s *Server) newCall(w http.ResponseWriter, r *http.Request) *call {
	c := &call{
		Call:    api.NewCall(s.world.Load(), r, w.Header()),
		server:  s,
		id:      requestID(r),
		w:       w,
		r:       r,
		arrived: time.Now(),
		query:   r.URL.Query(),
		caller:  limiter.Address(r, s.config.hops),
	}
	if s.publisher.folder != nil {
		c.Refresh = s.refresh
	}
	return c
}

var validRequestID = regexp.MustCompile(`^[A-Za-z0-9._:-]{1,128}$`)

func requestID(r *http.Request) string {
	if id := r.Header.Get("X-Request-Id"); validRequestID.MatchString(id) {
		return id
	}
	return rand.Text()
}

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if (r.Method != http.MethodPost && r.Method != http.MethodPut) || r.Body == nil {
		return nil, nil
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, api.NewProblem(http.StatusRequestEntityTooLarge, "Content Too Large",
			"A request body may be at most 8 MiB.")
	}
	if err != nil {
		return nil, api.InvalidBody("The body could not be read.")
	}
	return body, nil
}
