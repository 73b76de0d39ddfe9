// A Unity script: the object that has it hops once from where it is to the target, on ground at the height 0.

using UnityEngine;
using Ur5eIk;

public class HopperBehaviour : MonoBehaviour
{
    public Transform target;
    public Transform foot;

    private Session session;
    private double time;

    public void OnEnable()
    {
        Vec3 start = FromUnity(transform.position);
        session = new Session();
        session.SetBoundary(new Boundary
        {
            InitialLinearPosition = start,
            InitialFootPosition = new Vec3(start.X, start.Y, 0),
            FinalLinearPosition = FromUnity(target.position),
            Duration = 2,
        });
        session.StartOptimization();
        time = 0;
    }

    public void Update()
    {
        Solution now;
        if (!session.GetSolution(time, out now)) return; // still solving
        time += Time.deltaTime;
        transform.position = ToVector3(UnityAxes.VectorToUnity(now.LinearPosition));
        transform.eulerAngles = ToVector3(UnityAxes.AngularToUnity(now.AngularPosition)) * Mathf.Rad2Deg;
        foot.position = ToVector3(UnityAxes.VectorToUnity(now.FootPosition));
    }

    public void OnDisable() => session.Dispose();

    private static Vec3 FromUnity(Vector3 v) => UnityAxes.VectorFromUnity(new Vec3(v.x, v.y, v.z));

    private static Vector3 ToVector3(Vec3 v) => new Vector3((float)v.X, (float)v.Y, (float)v.Z);
}
