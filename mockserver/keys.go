package mockserver

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

// A Key is the record of an API key. The secret itself is never kept.
type Key struct {
	ID      string    `json:"id"` // public; names the key in logs
	Tier    string    `json:"tier"`
	Hash    string    `json:"hash"` // "sha256:" and the secret's hash in hex
	Issued  time.Time `json:"issued"`
	Revoked time.Time `json:"revoked,omitzero"`
}

func (k Key) caller() Caller { return Caller{ID: k.ID, Tier: k.Tier} }

// Keys is a set of API keys for the [Tiered] profile. The zero value is an
// empty set in memory; [OpenKeys] returns one kept in a file. It is safe for
// concurrent use.
type Keys struct {
	mu   sync.Mutex
	keys []Key
	path string      // "" in memory
	seen os.FileInfo // the file as it was when last read
}

// Issue makes a key for the tier and returns its secret, which cannot be
// recovered later, and its record.
func (k *Keys) Issue(tier string) (secret string, key Key, err error) {
	if !validID.MatchString(tier) {
		return "", Key{}, fmt.Errorf("tier %q: the name must be %s", tier, idRule)
	}
	var random [32]byte
	rand.Read(random[:])
	secret = base64.RawURLEncoding.EncodeToString(random[:])
	key = Key{
		ID:     "key-" + strings.ToLower(rand.Text()[:12]),
		Tier:   tier,
		Hash:   content.HashOf([]byte(secret)).String(),
		Issued: time.Now().UTC().Truncate(time.Second),
	}
	if err := k.update(func(keys []Key) ([]Key, error) { return append(keys, key), nil }); err != nil {
		return "", Key{}, err
	}
	return secret, key, nil
}

// Revoke ends the key that has this id or secret.
func (k *Keys) Revoke(idOrSecret string) error {
	hash := content.HashOf([]byte(idOrSecret)).String()
	return k.update(func(keys []Key) ([]Key, error) {
		i := slices.IndexFunc(keys, func(key Key) bool { return key.ID == idOrSecret || key.Hash == hash })
		if i < 0 {
			return nil, errors.New("no such key") // not quoted: it may be a secret
		}
		if keys[i].Revoked.IsZero() {
			keys[i].Revoked = time.Now().UTC().Truncate(time.Second)
		}
		return keys, nil
	})
}

// List returns every key, revoked or not, oldest first.
func (k *Keys) List() ([]Key, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if err := k.refresh(); err != nil {
		return nil, err
	}
	return slices.Clone(k.keys), nil
}

// find returns the live key that has this secret, or nil. It compares every
// key in constant time.
func (k *Keys) find(secret string) (*Key, error) {
	hash := []byte(content.HashOf([]byte(secret)).String())
	k.mu.Lock()
	defer k.mu.Unlock()
	if err := k.refresh(); err != nil {
		return nil, err
	}
	var found *Key
	for _, key := range k.keys {
		if subtle.ConstantTimeCompare([]byte(key.Hash), hash) == 1 && key.Revoked.IsZero() {
			found = new(key)
		}
	}
	return found, nil
}

// IssueKey returns the secret of a new key for a tier of the [Tiered] profile.
func (s *Server) IssueKey(tier string) (string, error) {
	if s.config.profile != Tiered {
		return "", errors.New("mockserver: keys need the tiered profile")
	}
	if _, ok := s.config.tiers[tier]; !ok {
		return "", fmt.Errorf("mockserver: unknown tier %q: want one of %s", tier,
			strings.Join(world.SortedKeys(s.config.tiers), ", "))
	}
	secret, _, err := s.keys.Issue(tier)
	return secret, err
}

// RevokeKey ends the key that has this secret or id.
func (s *Server) RevokeKey(key string) error { return s.keys.Revoke(key) }
