//! Whole programs: gates, measurements, channels and control flow, run for one shot or many.
