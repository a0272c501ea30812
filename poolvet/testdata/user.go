package user

import "github.com/percore/percore/bytepool"

func Greeting() []byte {
	buf := bytepool.NewBuffer()
	defer buf.Release()
	buf.WriteString("hello")
	return buf.Bytes()
}

func Copy() string {
	buf := bytepool.NewBuffer()
	defer buf.Release()
	return buf.String()
}
