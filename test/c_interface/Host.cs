// A C# host of the library. It prints rows of numbers, each after a name, for test_c_interface.py to check.

using System;
using System.Globalization;
using System.Linq;
using System.Runtime.InteropServices;
using System.Threading;
using Ur5eIk;

// As much of Unity as the example uses.
namespace UnityEngine
{
    public struct Vector3
    {
        public float x, y, z;
        public Vector3(float x, float y, float z) { this.x = x; this.y = y; this.z = z; }
        public static Vector3 operator *(Vector3 v, float k) => new Vector3(v.x * k, v.y * k, v.z * k);
    }
    public class Transform { public Vector3 position, eulerAngles; }
    public class MonoBehaviour { public Transform transform = new Transform(); }
    public static class Time { public static float deltaTime = 0.02f; }
    public static class Mathf { public const float Rad2Deg = (float)(180 / Math.PI); }
}

public static class Host
{
    static readonly double[] Home = { 0, -Math.PI / 2, Math.PI / 2, -Math.PI / 2, -Math.PI / 2, 0 };
    static readonly double[] Aside = { 1.0, -1.2, 1.3, -1.4, -1.5, 0.3 };

    static double[] Numbers(Vec3 v) => new[] { v.X, v.Y, v.Z };
    static double[] Numbers(Quat q) => new[] { q.X, q.Y, q.Z, q.W };

    static void Print(string name, params double[][] parts)
    {
        var words = parts.SelectMany(part => part).Select(x => x.ToString("G17", CultureInfo.InvariantCulture));
        Console.WriteLine(name + " " + string.Join(" ", words));
    }

    static void Check(bool holds)
    {
        if (!holds) throw new Exception("a check failed");
    }

    static void Refused(Action call, string words)
    {
        try { call(); }
        catch (Ur5eIkException error) when (error.Message.Contains(words)) { return; }
        throw new Exception("not refused with: " + words);
    }

    static void Conversions()
    {
        var v = new Vec3(0.1, 0.2, 0.3);
        var q = new Quat(0.1, 0.2, 0.3, 0.4);
        Print("to_unity", Numbers(UnityAxes.VectorToUnity(v)), Numbers(UnityAxes.AngularToUnity(v)),
            Numbers(UnityAxes.QuaternionToUnity(q)));
        Print("from_unity", Numbers(UnityAxes.VectorFromUnity(v)), Numbers(UnityAxes.AngularFromUnity(v)),
            Numbers(UnityAxes.QuaternionFromUnity(q)));
        var heights = new float[,] { { 0f, 0.125f, 0.25f }, { 0.5f, 0.75f, 1f } };
        HeightMap map = UnityAxes.TerrainFromUnity(heights, 0.5, 2, new Vec3(10, 20, 30));
        Print("terrain", new[] { map.Spacing, map.OriginX, map.OriginY }, map.Heights.Cast<double>().ToArray());
    }

    static void Hop(Session session)
    {
        session.SetBoundary(new Boundary
        {
            InitialLinearPosition = new Vec3(0.01, 0.02, 0.5), InitialLinearVelocity = new Vec3(0.1, 0.05, -0.02),
            InitialAngularPosition = new Vec3(0.03, -0.04, 0.1), InitialAngularVelocity = new Vec3(0.06, 0.07, -0.08),
            FinalLinearPosition = new Vec3(0.9, 0.3, 0.56), FinalLinearVelocity = new Vec3(0.15, -0.06, 0.04),
            FinalAngularPosition = new Vec3(-0.02, 0.05, 0.3), FinalAngularVelocity = new Vec3(-0.05, 0.09, 0.11),
            InitialFootPosition = new Vec3(0.03, 0, 0), Duration = 2,
        });
        var slope = new[,] { { 0, 0 }, { 0, 0 }, { 0.1, 0.14 } };
        session.SetFlatTerrain();
        session.SetTerrain(new HeightMap { Heights = slope, Spacing = 1, OriginX = -0.7, OriginY = -0.4 });
        session.SetWayPoints(new Vec3(0.45, 0.25, 0.52));
        session.StartOptimization();
        Check(!session.SolutionReady());
        while (!session.SolutionReady()) Thread.Sleep(5);
        for (int i = -1; i <= 41; i++)
        {
            Solution s;
            Check(session.GetSolution(i * 0.05, out s));
            Print("full", new[] { i * 0.05, s.Contact ? 1 : 0 }, Numbers(s.LinearPosition), Numbers(s.LinearVelocity),
                Numbers(s.AngularPosition), Numbers(s.AngularVelocity), Numbers(s.FootPosition), Numbers(s.FootForce));
        }
        Refused(() => session.SetBoundary(new Boundary { Duration = double.NaN }), "duration must be finite");
    }

    static void Arm(Session session)
    {
        var joints = new double[6];
        var velocities = new double[6];
        session.LoadArm(parameters: "max_tcp_speed: 0.5");
        Check(session.JointCount == 6 && session.Period == 0.02);
        FramePose tool = session.Fk(Aside);
        Print("tool", Numbers(tool.Position), Numbers(tool.Orientation));
        session.Ik(tool, Home, joints);
        Check(Math.Abs(joints[5] - Aside[5]) < 1e-6);
        Refused(() => session.Ik(tool, Home, new double[5]), "differ in length");
        Refused(() => session.Fk(Home, "épaule"), "'épaule' is unknown");

        double duration;
        session.StartMoveL(Home, tool);
        session.StartMoveJ(Home, Aside, 0.5, 1.0);
        while (!session.MoveReady(out duration)) Thread.Sleep(5);
        for (int i = 0; i <= 10; i++)
        {
            Check(session.SampleMove(i * duration / 10, joints, velocities));
            Print("move_j", new[] { i * duration / 10 }, joints, velocities);
        }

        Action<int> step = count =>
        {
            for (int i = 0; i < count; i++)
            {
                tool = session.Step(joints, velocities);
                Print("step", joints, velocities, Numbers(tool.Position), Numbers(tool.Orientation));
            }
        };
        session.Configure("keep_out_boxes.crate: [0.5, 0.1, 0.1, 0.3, 0.3, 0.2]");
        session.Reset(Home);
        var down = new Quat(Math.Sqrt(0.5), -Math.Sqrt(0.5), 0, 0);
        session.SetPose(new FramePose { Position = new Vec3(0.5, 0.1, 0.1), Orientation = down });
        step(100);
        ArmStatus status = session.Status();
        Check(status.State == "blocked" && status.Reason == "keep_out" && status.Message.Contains("crate"));
        session.SetTwist(new Vec3(0, 0, 0.1), new Vec3(0, 0, 0.2));
        step(5);
        session.SetJoints(Aside);
        step(10);
        session.Stop();
        step(10);
        session.GetJoints(velocities);
        Check(velocities.SequenceEqual(joints));
    }

    static void Example()
    {
        var hopper = new HopperBehaviour { target = new UnityEngine.Transform(), foot = new UnityEngine.Transform() };
        hopper.transform.position = new UnityEngine.Vector3(0, 0.5f, 0);
        hopper.target.position = new UnityEngine.Vector3(0.3f, 0.5f, 1);
        hopper.OnEnable();
        while (Math.Abs(hopper.transform.position.z - 1) + Math.Abs(hopper.transform.position.x - 0.3) > 1e-4)
        {
            hopper.Update();
            Thread.Sleep(1);
        }
        hopper.OnDisable();
    }

    public static void Main(string[] arguments)
    {
        Check(Marshal.SizeOf(typeof(Solution)) == 152 && Marshal.SizeOf(typeof(ArmStatus)) == 592);
        Session.SetPython(arguments[0]);
        Conversions();
        var session = new Session();
        Hop(session);
        Arm(session);
        session.Dispose();
        session.Dispose();
        Refused(session.StartOptimization, "there is no session");
        Example();
    }
}
