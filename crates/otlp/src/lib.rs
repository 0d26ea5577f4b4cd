//! OTLP: requests and files to spans, the receiver, and the export of our own spans.
