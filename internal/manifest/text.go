package manifest

import "errors"

// Text returns a file that holds no objects, such as a chart's values, as UTF-8 with no byte order mark.
func Text(data []byte) ([]byte, error) {
	text, problem := decodeText(data)
	if problem != nil {
		return nil, errors.New(problem.message)
	}
	return text, nil
}
