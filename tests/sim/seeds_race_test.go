//go:build race

package sim

// Only one coroutine runs at a time, so the race detector has nothing to find here, and costs ten times the CPU.
const defaultSeeds = 25
