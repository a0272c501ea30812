module github.com/percore/percore/lab

go 1.26.0

require github.com/percore/percore v0.0.0

require (
	github.com/HdrHistogram/hdrhistogram-go v1.4.0 // indirect
	github.com/bytedance/gopkg v0.1.4 // indirect
	github.com/libp2p/go-buffer-pool v0.1.0 // indirect
)

replace github.com/percore/percore => ../
