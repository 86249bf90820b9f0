//go:build race

package mirror_test

// chaosSeeds is lower under the race detector, which makes each five times slower.
const chaosSeeds = 50
