// Package writer tests slabwriter under real loggers, and against a model.
package writer
