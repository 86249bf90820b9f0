package mockserver

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/atlasgo/atlas-go/mockserver/internal/api"
	"github.com/atlasgo/atlas-go/mockserver/limiter"
)

// The default tiers of the [Tiered] profile.
const (
	Public   = "public"   // callers with no key: pages of 50, boxes of 25 deg², 60 units a minute
	Partner  = "partner"  // pages of 200, boxes of 100 deg², 600 units a minute
	Internal = "internal" // pages of 1,000, any box, 6,000 units a minute
)

// A Tier is what one class of caller may ask for in the [Tiered] profile.
type Tier struct {
	Name     string
	MaxLimit int     // the largest page
	MaxBBox  float64 // the largest box, in square degrees; 0 allows any
	Capacity int     // each caller's bucket; 0 turns the budget off
	Refill   float64 // units added each second
}

func defaultTiers() map[string]Tier {
	return map[string]Tier{
		Public:   {Name: Public, MaxLimit: 50, MaxBBox: 25, Capacity: 60, Refill: 1},
		Partner:  {Name: Partner, MaxLimit: 200, MaxBBox: 100, Capacity: 600, Refill: 10},
		Internal: {Name: Internal, MaxLimit: 1000, Capacity: 6000, Refill: 100},
	}
}

func (t Tier) policy() limiter.Policy {
	return limiter.Policy{Capacity: t.Capacity, Refill: t.Refill}
}

func (t Tier) validate() error {
	if !validID.MatchString(t.Name) {
		return errors.New("the name must be " + idRule)
	}
	if !finite(t.MaxBBox) || t.MaxBBox < 0 {
		return fmt.Errorf("the largest box cannot be %v square degrees", t.MaxBBox)
	}
	return errors.Join(atLeast("the largest page", t.MaxLimit, 1), t.policy().Validate())
}

// Costs are the units that each kind of request takes in the [Tiered] profile.
type Costs struct {
	Tile     int // 1 by default
	Page     int // a page of observations, areas, box matches or crosswalk records; 5
	Download int // a bulk file; 50
	Other    int // 1
}

func (c Costs) of(r *api.Route) int {
	switch {
	case r == nil || r.Class == api.OtherClass:
		return c.Other
	case r.Class == api.TileClass:
		return c.Tile
	case r.Class == api.PageClass:
		return c.Page
	}
	return c.Download
}

// A Caller is someone whom the [Tiered] profile has identified.
type Caller struct {
	ID   string // names the caller's bucket and appears in logs, so never a credential
	Tier string
}

// bucket keeps a caller's id apart from the addresses of anonymous callers.
func (c Caller) bucket() string { return "caller:" + c.ID }

// admitTiered checks the key or link, then the bounds, then the route's cost.
// A request that fails either of the first two pays one unit.
func (c *call) admitTiered() error {
	c.setTier(c.server.config.tiers[Public])
	c.w.Header().Add("Vary", "authorization, x-api-key")
	for _, check := range []func() error{c.identify, c.checkLink, c.checkTarget, c.CheckParameters, c.checkBounds} {
		if err := check(); err != nil {
			return cmp.Or(c.charge(c.tier.policy(), 1), err)
		}
	}
	return c.charge(c.tier.policy(), c.server.config.costs.of(c.Route()))
}

func (c *call) setTier(t Tier) {
	c.tier = &t
	c.SetTier(t.MaxLimit)
}

// identify moves the call to its caller's tier. Until then the address pays.
func (c *call) identify() error {
	caller, err := c.findCaller()
	if err != nil || caller == nil {
		return err
	}
	tier, ok := c.server.config.tiers[caller.Tier]
	if !ok {
		return api.NewProblem(http.StatusForbidden, "Unknown Tier",
			"Caller %q is in the tier %q, which this server lacks.", caller.ID, caller.Tier)
	}
	c.caller, c.private = caller.bucket(), true
	c.setTier(tier)
	return nil
}

func (c *call) findCaller() (*Caller, error) {
	if hook := c.server.config.identify; hook != nil {
		caller, err := hook(c.r)
		if err != nil {
			return nil, unknownKey() // the hook's error might quote the credential
		}
		if caller != nil {
			return caller, nil
		}
	}
	secret := c.r.Header.Get("X-Api-Key")
	if secret == "" {
		authorization := c.r.Header.Get("Authorization")
		if authorization == "" {
			return nil, nil
		}
		scheme, token, _ := strings.Cut(authorization, " ")
		if !strings.EqualFold(scheme, "Bearer") {
			return nil, unknownKey()
		}
		secret = strings.TrimSpace(token)
	}
	key, err := c.server.keys.find(secret)
	if err != nil {
		return nil, err
	}
	if key == nil {
		return nil, unknownKey()
	}
	return new(key.caller()), nil
}

func unknownKey() *api.Problem {
	return api.NewProblem(http.StatusUnauthorized, "Unknown Key",
		"The credential is unknown or has been revoked.").WithCode("unknown_key")
}

func (c *call) checkBounds() error {
	if limit, ok := api.WholeNumber(c.query.Get("limit")); ok && limit > c.tier.MaxLimit {
		return c.beyondTier("Limit Exceeded", "limit_exceeded", "limit", float64(c.tier.MaxLimit))
	} else if err := c.CheckLimit(); err != nil {
		return err
	}
	for _, text := range c.query["url"] {
		u, err := url.Parse(text)
		if err != nil || !slices.Contains(c.server.config.origins, originOf(u)) {
			return api.NewProblem(http.StatusBadRequest, "URL Not Allowed",
				"url is not on an allowed origin.").WithCode("url_not_allowed")
		}
	}
	switch {
	case c.Route() == nil:
	case c.Route().Class == api.TileClass:
		_, err := c.TileAddress()
		return err
	case c.Route().Takes("bbox"):
		box, err := c.BBox()
		if err != nil {
			return err
		}
		area := (box.Right() - box.Left()) * (box.Top() - box.Bottom())
		if c.tier.MaxBBox > 0 && area > c.tier.MaxBBox {
			return c.beyondTier("Bbox Too Large", "bbox_too_large", "The area of bbox, in square degrees,",
				c.tier.MaxBBox)
		}
	}
	return nil
}

func (c *call) beyondTier(title, code, what string, maximum float64) *api.Problem {
	p := api.NewProblem(http.StatusBadRequest, title, "%s may be at most %v in the %s tier.", what, maximum,
		c.tier.Name)
	p.Code, p.Maximum, p.Tier = code, maximum, c.tier.Name
	return p
}

// originOf returns the scheme, host and port of a web URL, or "" for anything else.
func originOf(u *url.URL) string {
	defaultPort, web := map[string]string{"http": "80", "https": "443"}[u.Scheme]
	if !web || u.Hostname() == "" || u.User != nil {
		return ""
	}
	return u.Scheme + "://" + net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), defaultPort))
}
