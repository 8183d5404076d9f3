//! The benchmark workloads on Renoir, at parallelism 2.
//!
//!   renoir-workloads ads|keyed|sliding|session|join N
//!   renoir-workloads words FILE
//!
//! Renoir's own windows cannot give these answers. `EventTimeWindow` starts a key's windows at the
//! first record that arrives for it, and `SessionWindow` goes by the wall clock. So the window is
//! part of the key or of the folded value here. Such folds and joins emit only when the input ends:
//! they are spared watermarks and timers, and they keep every window in memory until then.
mod input;

use std::collections::HashMap;
use std::process::ExitCode;
use std::time::Instant;

use renoir::block::GroupHasherBuilder;
use renoir::operator::Operator;
use renoir::prelude::*;
use renoir::Stream;

use input::{Checksum, Event, Row};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const PARALLELISM: u64 = 2;
const BATCH_SIZE: usize = 1024;

type Answer = StreamOutput<Vec<Checksum>>;

fn answer(rows: Stream<impl Operator<Out = Row> + 'static>) -> Answer {
    rows.map(input::checksum_of).reduce_assoc(input::combine).collect_vec()
}

/// The tasks take turns, so that they stay close together in event time.
fn indices(context: &StreamContext, count: u64) -> Stream<impl Operator<Out = u64>> {
    context
        .stream_par_iter(move |task, tasks| (task..count).step_by(tasks as usize))
        .batch_mode(BatchMode::fixed(BATCH_SIZE))
}

fn events(context: &StreamContext, count: u64) -> Stream<impl Operator<Out = Event>> {
    indices(context, count).map(Event::at)
}

fn ads(context: &StreamContext, count: u64) -> Answer {
    let counts = events(context, count).filter(Event::is_view).group_by_fold(
        |event| (event.campaign(), event.time() / 10_000),
        0,
        |views, _| *views += 1,
        |views, more| *views += more,
    );
    answer(counts.unkey().map(|((campaign, window), views)| [campaign, window * 10_000, views]))
}

fn keyed(context: &StreamContext, count: u64) -> Answer {
    let mut seen = 0; // Renoir copies the closure for each key
    let counts = events(context, count)
        .map(|event| event.hash % 1_000_000)
        .group_by(|key| *key)
        .rich_filter_map(move |_| {
            seen += 1;
            (seen % 8 == 0).then_some(seen)
        });
    answer(counts.unkey().map(|(key, seen)| [key, seen, 0]))
}

/// Sums each key's slices of 2 s, and adds those up to windows.
fn sliding(context: &StreamContext, count: u64) -> Answer {
    const SLIDE: u64 = 2_000;
    const SLICES: u64 = 60_000 / SLIDE;
    let slices = events(context, count).group_by_fold(
        |event| event.hash % 10_000,
        Vec::<(u64, u64)>::new(),
        |slices, event| match slices.last_mut() {
            Some((slice, sum)) if *slice == event.time() / SLIDE => *sum += event.amount(),
            _ => slices.push((event.time() / SLIDE, event.amount())),
        },
        Extend::extend,
    );
    answer(slices.unkey().flat_map(|(key, mut slices)| {
        slices.sort();
        let mut windows: Vec<Row> = Vec::new();
        for (slice, sum) in slices {
            let unopened = windows.last().map_or(0, |last| last[1] / SLIDE + 1);
            let starts = unopened.max(slice + 1 - SLICES)..=slice;
            windows.extend(starts.map(|start| [key, start * SLIDE, 0]));
            for window in windows.iter_mut().rev().take(SLICES as usize) {
                window[2] += sum;
            }
        }
        windows
    }))
}

/// The times of the first and last event, and the number of events.
type Visit = (u64, u64, u64);

/// Visits must come in the order of their starts.
fn add_visit(visits: &mut Vec<Visit>, (start, end, events): Visit) {
    match visits.last_mut() {
        Some(last) if start < last.1 + 5_001 => *last = (last.0, last.1.max(end), last.2 + events),
        _ => visits.push((start, end, events)),
    }
}

/// Each source task finds the sessions of its own events, and those that touch are then merged.
fn session(context: &StreamContext, count: u64) -> Answer {
    let parts = events(context, count).group_by_fold(
        |event| event.hash % 200_000,
        Vec::new(),
        |visits, event| add_visit(visits, (event.time(), event.time(), 1)),
        Extend::extend,
    );
    answer(parts.unkey().flat_map(|(key, mut parts)| {
        parts.sort();
        let mut visits = Vec::new();
        parts.into_iter().for_each(|part| add_visit(&mut visits, part));
        visits.into_iter().map(move |(start, _, events)| [key, start, events])
    }))
}

/// Renoir's sort-merge join is several times faster here than its hash join or `window_join`.
fn join(context: &StreamContext, count: u64) -> Answer {
    let side = |parity: u64| {
        indices(context, (count + 1 - parity) / 2).map(move |half| {
            let event = Event::at(2 * half + parity);
            let (window, key) = (event.time() / 10_000, event.hash % 500_000);
            ((window as u32, key as u32), event.amount() as u32)
        })
    };
    let pairs = side(0)
        .join_with(side(1), |left| left.0, |right| right.0)
        .ship_hash()
        .local_sort_merge()
        .inner();
    answer(pairs.unkey().map(|((_, key), (left, right))| [key, left.1, right.1].map(u64::from)))
}

/// A table for each task, as in Renoir's example `wordcount_opt`.
fn words(context: &StreamContext, path: &str) -> Answer {
    let counts = context.stream_file(path).batch_mode(BatchMode::fixed(BATCH_SIZE)).fold_assoc(
        HashMap::<String, u64, GroupHasherBuilder>::default(),
        |counts, line| {
            for word in line.split_ascii_whitespace() {
                match counts.get_mut(word) {
                    Some(count) => *count += 1,
                    None => _ = counts.insert(word.to_owned(), 1),
                }
            }
        },
        |counts, more| {
            for (word, count) in more {
                *counts.entry(word).or_default() += count;
            }
        },
    );
    answer(counts.flat_map(Vec::from_iter).map(|(word, count)| [input::hash_word(&word), count, 0]))
}

fn workload(context: &StreamContext, args: &[String]) -> Option<Answer> {
    let [name, given] = args else { return None };
    let count = given.parse().ok();
    Some(match name.as_str() {
        "ads" => ads(context, count?),
        "keyed" => keyed(context, count?),
        "sliding" => sliding(context, count?),
        "session" => session(context, count?),
        "join" => join(context, count?),
        "words" => words(context, given),
        _ => return None,
    })
}

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let context = StreamContext::new(RuntimeConfig::local(PARALLELISM).expect("it is above zero"));
    let Some(answer) = workload(&context, &args) else {
        eprintln!("usage: renoir-workloads ads|keyed|sliding|session|join N | words FILE");
        return ExitCode::from(2);
    };
    let start = Instant::now();
    context.execute_blocking();
    let seconds = start.elapsed().as_secs_f64();
    let (rows, sum) = answer.get().and_then(|mut all| all.pop()).unwrap_or_default();
    println!("rows={rows} checksum={sum} seconds={seconds:.6}");
    ExitCode::SUCCESS
}
