# Writes whose files come from Apache Spark (write_answers.json). `rows` names a table in tables.py.
csv defaults: {format: csv, rows: scalars, options: {header: true}}
csv strings: {format: csv, rows: strings}
csv as spreadsheets want it: {format: csv, rows: strings, options: {header: true, sep: ";", escape: '"', lineSep: "\r\n"}}
csv quoteAll: {format: csv, rows: strings, options: {quoteAll: true, header: true}}
csv keeps spaces: {format: csv, rows: strings, options: {ignoreLeadingWhiteSpace: false, ignoreTrailingWhiteSpace: false}}
csv nullValue and emptyValue: {format: csv, rows: strings, options: {nullValue: NA, emptyValue: EMPTY}}
csv without escapeQuotes: {format: csv, rows: strings, options: {escapeQuotes: false}}
csv latin-1: {format: csv, rows: strings, options: {encoding: ISO-8859-1}}
csv gzip: {format: csv, rows: keys, options: {compression: gzip}}
csv one column: {format: csv, rows: words}
csv patterns: {format: csv, rows: scalars, options: {dateFormat: d MMM yy, timestampFormat: "EEE dd/MM/yyyy h:mm a Z", timeZone: America/New_York}}
csv no rows: {format: csv, rows: nothing, options: {header: true}}
csv nested: {format: csv, rows: nested}
csv partitions: {format: csv, rows: keys, partition_by: [S, day], options: {header: true}}
csv timestamp partitions: {format: csv, rows: keys, partition_by: [t, d]}
csv maxRecordsPerFile: {format: csv, rows: keys, options: {maxRecordsPerFile: 2}}
csv only partitions: {format: csv, rows: words, partition_by: [word]}
json scalars: {format: json, rows: scalars}
json time zone: {format: json, rows: scalars, options: {timeZone: Asia/Kolkata}}
json strings: {format: json, rows: strings}
json nested: {format: json, rows: nested}
json keeps nulls: {format: json, rows: nested, options: {ignoreNullFields: false}}
json no rows in partitions: {format: json, rows: nothing, partition_by: [a]}
text: {format: text, rows: words}
text lineSep: {format: text, rows: words, options: {lineSep: "|"}}
