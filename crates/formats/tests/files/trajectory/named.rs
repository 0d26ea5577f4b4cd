//! Tables whose header says what each column is.

use super::*;

#[test]
fn columns_are_known_by_many_names() {
    let ros = |stem: &str, mark: &str| {
        let names = [
            "position.x",
            "position.y",
            "position.z",
            "orientation.x",
            "orientation.y",
            "orientation.z",
            "orientation.w",
        ];
        names.map(|name| format!("{stem}{}", name.replace('.', mark))).join(",")
    };
    let rows = PLAIN.replace(' ', ",");
    let forms = [
        format!("%time,{}\n{rows}", ros("field.pose.pose.", ".")),
        format!("__time,{}\n{rows}", ros("/slam/out/pose/", "/")),
        format!("Time (s),PosX,PosY,PosZ,RotX,RotY,RotZ,RotW\n{rows}"),
        format!("stamp_sec,x_m,y_m,z_m,quat_x,quat_y,quat_z,quat_w\n{rows}"),
        format!("t,gt_x,gt_y,gt_z,q1,q2,q3,q0\n{rows}"),
        format!("time,x,y,z,x,y,z,w\n{rows}"),
        format!("when,a,b,c,d,e,f,g\n{rows}"),
        format!("sec,nanosec,px,py,pz,qx,qy,qz,qw\n{}", rows.replace("0.000", "0,000").replace("0.500", "0,500")),
        format!("t,x [cm],y,z,qx,qy,qz,qw\n{}", rows.replace("1,2,3", "100,200,300").replace("1,5,7", "100,500,700")),
        format!(
            "t,x,y,z,qx,qy,qz,qw\ns,cm,cm,cm,,,,\n{}",
            rows.replace("1,2,3", "100,200,300").replace("1,5,7", "100,500,700")
        ),
        format!(
            "note\tt\tx\ty\tz\tqx\tqy\tqz\tqw\n\t{}",
            PLAIN.replace(' ', "\t").replacen('\n', "\nturned left\t", 1)
        ),
        format!("t,x,y,z,qx,qy,qz,qw,note\n{}", rows.replace('\n', ",\"a, \"\"b\"\"; # c\"\n")),
    ];
    for form in forms {
        assert_eq!(poses(&read("a.csv", &form)), poses(&read("a.txt", PLAIN)), "{form}");
    }
}

#[test]
fn a_robot_faces_along_its_x_however_its_turn_is_given() {
    let forms = [
        "t,x,y,yaw\n0,0,0,0\n1,0,1,1.570796",
        "x,y,theta [deg]\n0,0,0\n0,1,90",
        "t,x,y,z,roll,pitch,yaw\n0,0,0,0,0,0,0\n1,0,1,0,0,0,90",
        "t,x,y,z\n0,0,0,0\n1,0,1,0",
        "x,y\n0,0\n0,1",
        "1700000000 0 0 0\n1700000001 0 1 0",
        &(0..20).map(|step| format!("{step} 0 {step} 0 0 0 0.70711 0.70711\n")).collect::<String>(),
    ];
    for form in forms {
        let contents = read("a.csv", form);
        assert_eq!((contents.info.up, &contents.summary["kind"]), (UpAxis::Z, &json!("trajectory")), "{form}");
        assert_faces(&contents, DVec3::Y, DVec3::Z);
    }
    let tilted = read("a.csv", "t,x,y,z,roll,pitch,yaw\n0,0,0,0,0,0,0\n1,0,0,0,0,0,0\n2,0,1,0,90,-30,90");
    assert_faces(&tilted, DVec3::new(0.0, 0.866_03, 0.5), DVec3::X);
    let circling =
        (0..200).map(|step| f64::from(step) / 10.0).map(|yaw| format!("{},{},{yaw}\n", yaw.sin(), -yaw.cos()));
    assert_warns(&read("a.csv", format!("x,y,yaw\n{}", circling.collect::<String>())), "read as radians");
}

#[test]
fn dates_are_read_as_people_write_them() {
    let forms = [
        "2024-03-14T13:00:0?Z",
        "2024-03-14 14:00:0?+01:00",
        "2024-03-14T08:00:0?.000-0500",
        "2024/03/14 13:00:0? UTC",
        "3/14/2024 1:00:0? PM",
        "14/03/24 13:00:0?",
        "14.03.2024 13:00:0?",
        "14-Mar-2024 13:00:0?",
        "\"March 14, 2024 13:00:0?\"",
    ];
    let file = |header: &str, form: &str| {
        format!("{header},x,y\n{},1,2\n{},1,3\n", form.replace('?', "0"), form.replace('?', "1"))
    };
    let expected = [1_710_421_200 * SECOND, 1_710_421_201 * SECOND];
    for form in forms {
        assert_eq!(times(&file("time", form)), expected, "{form}");
    }
    assert_eq!(times(&file("date,time", "2024-03-14,13:00:0?")), expected);
    assert_eq!(times(&file("time", "2024-03-14 13:00:0?").replace(',', " ")), expected);
    assert_eq!(times("t,x,y\n45365.5416666667,1,2\n45365.5416782407,1,3\n45365.5416898148,1,4")[..2], expected);
    assert_eq!(times(&file("time", "01:0?.5")), [60_500_000_000, 61_500_000_000]);
    assert_warns(&read("a.csv", file("time", "3/4/2024 13:00:0?")), "month first");
    assert_refused(
        "a.csv",
        file("time", "3/1?/2024 13:00:00"),
        "line 3: \"3/10/2024\" may have its day or its month first",
    );
}

#[test]
fn other_numeric_columns_can_be_plotted() {
    let contents = read("a.csv", "t,x,y,speed [m/s],mode,vel/x\n2,1,2,0.5,auto,7\n1,1,3,,manual,8\n");
    let values =
        |path| layer(&contents, path).into_iter().map(|(time, data)| (time.nanos, data.clone())).collect::<Vec<_>>();
    assert_eq!(values("speed"), [(2 * SECOND, LayerData::Scalar(0.5))]);
    assert_eq!(values("vel.x"), [(SECOND, LayerData::Scalar(8.0)), (2 * SECOND, LayerData::Scalar(7.0))]);
    assert!(values("mode").is_empty());
    assert!(
        contents
            .entries
            .iter()
            .any(|entry| matches!(entry, Entry::Declare(spec) if spec.style.unit.as_deref() == Some("m/s")))
    );
}
