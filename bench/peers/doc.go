// Package peers holds the comparisons with other people's libraries. It is a
// module of its own, so that the SDK's users download none of them.
package peers
