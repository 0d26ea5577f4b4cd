//! MCAP files with parts of them missing, cut off or damaged.

use std::io::Write;

use canvas_bags::describe;
use canvas_model::LayerKind::{Image, Pose};
use mcap::{Compression, WriteOptions};

use crate::{
    Read, load, row,
    write::{Cdr, Channel, Log, START, file, grey_image, pose_stamped, poses},
};

fn walk(options: WriteOptions) -> Vec<u8> {
    let mut log = Log::with(options.chunk_size(Some(700)));
    (0..40).for_each(|step| _ = log.add(&poses(), step * 100, &pose_stamped(step as f64)));
    log.bytes()
}

fn xs(read: &Read) -> Vec<f64> {
    let rows = if read.layers.is_empty() { Vec::new() } else { read.rows("pose", Pose) };
    rows.into_iter().map(|row| row!(Pose, row).position.x).collect()
}

fn steps(count: usize) -> Vec<f64> {
    (0..count).map(|step| step as f64).collect()
}

fn plain() -> WriteOptions {
    WriteOptions::new().compression(None)
}

#[test]
fn no_part_of_the_index_is_needed() {
    let bare = || WriteOptions::new().emit_summary_records(false).emit_summary_offsets(false);
    for options in [
        plain(),
        WriteOptions::new().compression(Some(Compression::Lz4)),
        WriteOptions::new().use_chunks(false),
        bare(),
        bare().use_chunks(false),
        bare().emit_message_indexes(false),
        WriteOptions::new().repeat_channels(false).repeat_schemas(false),
        WriteOptions::new().repeat_schemas(false),
        WriteOptions::new().emit_statistics(false).emit_message_indexes(false),
    ] {
        let bytes = walk(options.clone());
        let read = Read::of(&bytes);
        assert_eq!((xs(&read), &read.warnings), (steps(40), &vec![]), "{options:?}");
        assert_eq!(read.reader.time_range, Some((START, START + 3_900_000_000)));
        let (summary, warnings) = describe(file(&bytes).path()).unwrap();
        assert_eq!((&summary["topics"]["/pose"]["count"], &summary["duration_s"]), (&40.into(), &3.9.into()));
        assert!(warnings.is_empty() && read.reader.is_whole());
    }
}

#[test]
fn a_file_cut_anywhere_opens_as_far_as_it_goes_and_says_so() {
    for options in [plain(), plain().use_chunks(false), WriteOptions::new()] {
        let (whole, mut before) = (walk(options), 0);
        for length in (100..whole.len()).step_by(23) {
            let read = Read::of(&whole[..length]);
            read.warns_once("cut short");
            let found = xs(&read);
            assert!(found == steps(found.len()) && found.len() >= before, "{length}: {found:?}");
            assert!(found.len() == 40 || !read.reader.is_whole());
            before = found.len();
        }
        assert_eq!(before, 40);
    }
}

#[test]
fn the_start_of_a_cut_compressed_chunk_is_saved() {
    let mut log = Log::with(WriteOptions::new().chunk_size(None));
    let (mut random, noise) = (fastrand::Rng::with_seed(1), Channel::cdr("/noise", "a/Noise", "uint8[] data"));
    for step in 0..40 {
        let bytes: Vec<_> = (0..20_000).map(|_| random.u8(..)).collect();
        log.add(&poses(), step, &pose_stamped(step as f64)).add(&noise, step, &Cdr::new().bytes(&bytes).0);
    }
    let whole = log.bytes();
    let read = Read::of(&whole[..whole.len() * 3 / 4]);
    assert!((20..=31).contains(&xs(&read).len()), "{:?}", xs(&read));
    assert!(read.reader.time_range.unwrap().1 < START + 32_000_000);
}

#[test]
fn a_damaged_chunk_is_left_out_and_named() {
    let mut bytes = walk(plain());
    let at = bytes.windows(8).position(|window| window == 20.0_f64.to_le_bytes()).unwrap();
    bytes[at] ^= 1;
    let read = Read::of(&bytes);
    read.warns_once("fails its checksum");
    assert!(!xs(&read).contains(&20.0) && xs(&read).len() > 30 && !read.reader.is_whole());
    assert!(describe(file(&bytes).path()).unwrap().1.iter().any(|warning| warning.contains("the index counts 40")));
}

#[test]
fn a_damaged_index_is_passed_over() {
    let mut bytes = walk(plain());
    let at = bytes.len() - 200;
    bytes[at] ^= 1;
    let read = Read::of(&bytes);
    read.warns_once("its index is passed over");
    assert_eq!(xs(&read), steps(40));
}

#[test]
fn a_gzipped_file_opens_unless_it_is_a_bomb() {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    gzip.write_all(&walk(plain())).unwrap();
    let packed = gzip.finish().unwrap();
    assert_eq!(xs(&Read::of(&packed)), steps(40));
    Read::of(&packed[..packed.len() / 2]).warns_once("compressed data is damaged or cut short");

    let zeros = zstd::bulk::compress(&vec![0; 1 << 20], 1).unwrap();
    let bomb = [zstd::bulk::compress(&walk(plain()), 1).unwrap(), zeros.repeat(5000)].concat();
    assert!(Read::open(file(&bomb).path()).err().unwrap().contains("more than the limit"));
}

#[test]
fn a_large_compressed_file_comes_in_pieces_and_in_order() {
    let (images, mut noise) = (Channel::cdr("/image", "sensor_msgs/msg/Image", ""), grey_image(0, 1024, 0));
    fastrand::Rng::with_seed(3).fill(&mut noise[100..]);
    let mut log = Log::with(WriteOptions::new().compression(Some(Compression::Lz4)).calculate_chunk_crcs(false));
    (0..70).for_each(|step| _ = log.add(&poses(), step, &pose_stamped(step as f64)).add(&images, step, &noise));
    let file = file(&log.bytes());
    let (first, is_more) = canvas_bags::Reader::open(file.path()).unwrap().advance();
    assert!(is_more && (1..20).contains(&first[&canvas_model::LayerKey::new("image", Image)].1.len()));
    let read = Read::open(file.path()).unwrap();
    assert_eq!((xs(&read), read.times("image", Image)), (steps(70), (0..70).collect()));
    assert_eq!(row!(Image, load(&read.layer("image", Image).1[5].1).unwrap()).data.last(), noise.last());
}

/// Large enough to be stepped through. It has no summary, and a channel is declared long before its first message.
#[test]
fn a_large_plain_file_leaves_its_images_on_disk() {
    let (images, side) = (Channel::cdr("/image", "sensor_msgs/msg/Image", ""), 512);
    let mut log = Log::with(plain().emit_summary_records(false).chunk_size(Some(1 << 19)).calculate_chunk_crcs(false));
    for step in 0..300 {
        log.add(&images, 100 + step * 100, &grey_image(START + (70 + step * 100) * 1_000_000, side, step as u8));
        match step {
            131 => _ = log.declare(&poses()),
            200.. => _ = log.add(&poses(), 100 + step * 100, &pose_stamped(step as f64 - 200.0)),
            _ => {}
        }
    }
    let read = log.read();
    assert_eq!((xs(&read), read.warnings.len()), (steps(100), 1));
    read.warns_once("no transform joins eye to map");
    assert_eq!(read.times("image", Image)[1..4], [170, 270, 370]);
    let image = row!(Image, load(&read.layer("image", Image).1[250].1).unwrap());
    assert_eq!((image.width, image.data[1000]), (side, 250));
}

#[test]
fn no_change_of_a_byte_panics() {
    let mut log = Log::with(plain().calculate_chunk_crcs(false).calculate_summary_section_crc(false));
    let images = Channel::cdr("/image", "sensor_msgs/msg/Image", "");
    let own = Channel::cdr("/own", "a/B", "C[] all\n===\nMSG: a/C\nstring name\nfloat32[2] pair");
    log.add(&poses(), 0, &pose_stamped(1.0)).add(&images, 5, &grey_image(START, 4, 9));
    let whole = log.add(&own, 9, &Cdr::new().put(&[1_u32]).text("a").put(&[1_f32, 2.0]).0).bytes();
    let (mut random, mut noticed) = (fastrand::Rng::with_seed(2), 0);
    for _ in 0..600 {
        let mut bytes = whole.clone();
        bytes[random.usize(..whole.len())] = random.choice([0, 1, 0x7f, 0xff]).unwrap();
        let problems = match Read::open(file(&bytes).path()) {
            Ok(read) => read
                .layers
                .values()
                .flat_map(|(_, rows)| rows)
                .filter_map(|(_, row)| load(row).err())
                .chain(read.warnings.clone())
                .collect(),
            Err(cause) => vec![cause],
        };
        assert!(problems.iter().all(|problem| problem.lines().count() == 1), "{problems:?}");
        noticed += usize::from(!problems.is_empty());
    }
    assert!(noticed > 100, "only {noticed} changes were noticed");
}
