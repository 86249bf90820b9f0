package mockserver

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/atlasgo/atlas-go/mockserver/internal/api"
)

// SignURL returns a link to path, such as "/v1/exports/x" or "/exports/x", that
// needs no key in the [Tiered] profile. It lasts for life, or an hour if that is
// 0; a negative life makes a link that has expired. A query in path is kept, but
// the signature does not cover it.
func (s *Server) SignURL(path string, life time.Duration) (string, error) {
	if s.config.profile != Tiered {
		return "", errors.New("mockserver: signed links need the tiered profile")
	}
	u, err := url.Parse(api.WithVersion(path))
	if err != nil || !strings.HasPrefix(path, "/") {
		return "", fmt.Errorf("mockserver: %q is not a path such as /v1/exports", path)
	}
	expires := strconv.FormatInt(time.Now().Add(cmp.Or(life, time.Hour)).Unix(), 10)
	query := u.Query()
	query.Set("expires", expires)
	query.Set("sig", s.signature(u.EscapedPath(), expires))
	return strings.TrimSuffix(s.URL, "/v1") + u.EscapedPath() + "?" + query.Encode(), nil
}

func (s *Server) signature(path, expires string) string {
	mac := hmac.New(sha256.New, s.config.secret)
	mac.Write([]byte(path + ":" + expires))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

// checkLink verifies a request that carries either part of a signed link.
func (c *call) checkLink() error {
	if !c.query.Has("sig") && !c.query.Has("expires") {
		return nil
	}
	expires, err := strconv.ParseInt(c.query.Get("expires"), 10, 64)
	want := c.server.signature(c.r.URL.EscapedPath(), c.query.Get("expires"))
	if !hmac.Equal([]byte(c.query.Get("sig")), []byte(want)) || err != nil {
		return api.NewProblem(http.StatusForbidden, "Link Invalid",
			"The link's signature is wrong.").WithCode("link_invalid")
	}
	if time.Now().Unix() > expires {
		return api.NewProblem(http.StatusForbidden, "Link Expired", "The link has expired.").WithCode("link_expired")
	}
	c.private = true
	return nil
}
