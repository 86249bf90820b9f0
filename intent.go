package atlas

import "context"

// Priority says whether anyone is waiting for a call.
type Priority int

// Calls are in the foreground unless marked otherwise, except for downloads.
// Background calls yield to the others, but still get an eighth of the tokens.
const (
	Foreground Priority = iota + 1
	Background
)

// ContextWithPriority sets the priority of the calls made with the context.
func ContextWithPriority(ctx context.Context, p Priority) context.Context {
	in := intentOf(ctx)
	in.priority = p
	return in.attach(ctx)
}

// ContextWithCost states how many tokens each request made with the context
// costs. It overrides [WithCosts], and what the server shows overrides it.
func ContextWithCost(ctx context.Context, tokens int) context.Context {
	in := intentOf(ctx)
	in.cost = tokens
	return in.attach(ctx)
}

// ContextWithRefresh makes a [Client]'s calls ask the server even if the cache
// has a fresh answer, as Cache-Control: no-cache does for a bare request.
func ContextWithRefresh(ctx context.Context) context.Context {
	in := intentOf(ctx)
	in.refresh = true
	return in.attach(ctx)
}

// intent is what the transport cannot read from a request. It travels in the
// context, the only part of a request that an http.Client passes on unsent.
type intent struct {
	priority Priority
	cost     int
	refresh  bool

	// From the client, which knows the routes.
	route      string
	documented int
	read       bool // it changes nothing, whatever its method
	bulk       bool
}

type intentKey struct{}

func intentOf(ctx context.Context) intent {
	in, _ := ctx.Value(intentKey{}).(intent)
	return in
}

func (in intent) attach(ctx context.Context) context.Context {
	return context.WithValue(ctx, intentKey{}, in)
}

func (in intent) background() bool {
	return in.priority == Background || in.bulk && in.priority != Foreground
}
