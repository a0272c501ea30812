package bytepool

import "math/bits"

// Capacities come in classes: 64, and then four to each doubling (80, 96, 112,
// 128, 160...), so that rounding up adds at most a quarter.
const (
	minShift = 6
	minSize  = 1 << minShift
	stepBits = 2
	steps    = 1 << stepBits
	minStep  = minSize / steps
	maxSmall = 16 << 10
	classes  = (bits.UintSize-1-minShift)*steps + 1
)

// classOf returns the smallest class that holds n bytes, and its capacity.
func classOf(n uint) (class, size uint) {
	if n <= maxSmall {
		c := smallClasses[(n+minStep-1)/minStep]
		return uint(c.class), uint(c.size)
	}
	return computeClass(n)
}

// smallClasses spares the common sizes the arithmetic.
var smallClasses = func() (table [maxSmall/minStep + 1]struct{ class, size uint16 }) {
	for i := range table {
		class, size := computeClass(uint(i) * minStep)
		table[i].class, table[i].size = uint16(class), uint16(size)
	}
	return table
}()

func computeClass(n uint) (class, size uint) {
	last := max(n, minSize) - 1
	shift := uint(bits.Len(last)-1-stepBits) % bits.UintSize
	step := last>>shift + 1 // from steps+1 to 2*steps
	return shift*steps + step - (minShift-stepBits+1)*steps, step << shift
}

// sizeOf returns the capacity of a class.
func sizeOf(class uint) uint {
	return (steps + class%steps) << (class/steps + minShift - stepBits)
}
