//go:build !race

package mirror_test

const chaosSeeds = 200
